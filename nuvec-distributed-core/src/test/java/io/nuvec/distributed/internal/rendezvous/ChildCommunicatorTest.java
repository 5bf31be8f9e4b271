package io.nuvec.distributed.internal.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChildCommunicatorTest {
  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void abortsAndReopeningLeaveTheMainGroupAlone(boolean neighboursOnly) throws Exception {
    Rings rings = neighboursOnly ? Rings.tcp().neighboursOnly() : Rings.tcp().sharedMemory(true);
    List<Group> groups = trial.form(rings, 4);
    FutureTask<List<Throwable>> sides =
        Ranks.start(() -> Ranks.thrown(groups, ChildCommunicatorTest::abortInTurn));

    do {
      Trial.assertSums(groups);
      Thread.sleep(5);
    } while (!sides.isDone());

    assertThat(sides.get()).containsOnlyNulls();
    Trial.assertSums(groups);
  }

  @Test
  void aSleepingRankIsWokenByAnothersCallAndByTheMainGroupsEnd() throws Exception {
    List<Group> groups = trial.form(Rings.tcp().sharedMemory(true), 2);
    List<Group> sides = Ranks.map(groups, Rings::openChild);
    FutureTask<Throwable> caller = Trial.attempt(() -> sides.get(0).allGatherBytes(new byte[1]));
    assertThat(Communicator.behind(sides.get(1)).awaitActivity()).isTrue();
    assertThat(sides.get(1).allGatherBytes(new byte[2]).get(0)).hasSize(1);
    assertThat(Trial.result(caller)).isNull();

    List<FutureTask<Throwable>> sleepers =
        sides.stream()
            .map(side -> Trial.attempt(Communicator.behind(side)::awaitActivity))
            .toList();
    groups.get(0).close();

    assertThat(Trial.result(sleepers.get(0))).isInstanceOf(GroupClosedException.class);
    Trial.assertBlames(Trial.result(sleepers.get(1)), 0, "rank 0 left");
  }

  @Test
  void aSlowerRankFinishesTheSideCallsOfOneThatHasLeft() throws InterruptedException {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    List<Group> sides = Ranks.map(groups, Rings::openChild);
    sides.get(0).send(TypedBuffer.of(new int[] {42}), 1);
    groups.get(0).close();
    Thread.sleep(200);

    int[] received = {0};
    sides.get(1).recv(TypedBuffer.of(received), 0);

    assertThat(received).containsExactly(42);
    Trial.assertBlames(Trial.awaitDown(groups.get(1)), 0, "rank 0 left");
  }

  @Test
  void openingEndsWhenAPeerLeavesTheMainGroup() throws Exception {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    FutureTask<Throwable> opening = Trial.attempt(() -> Rings.openChild(groups.get(0)));
    Thread.sleep(100);
    groups.get(1).close();

    Trial.assertBlames(Trial.result(opening), 1, "rank 1 left");
  }

  private static void abortInTurn(Group group) {
    for (int round = 0; round < 20; round++) {
      int culprit = round % group.size();
      try (Group side = Rings.openChild(group)) {
        if (group.rank() == culprit) {
          Rings.abort(side, "round " + round + " is off");
        }
        Trial.assertBlames(catchThrowable(side::barrier), culprit, "round " + round + " is off");
      }
    }
  }
}
