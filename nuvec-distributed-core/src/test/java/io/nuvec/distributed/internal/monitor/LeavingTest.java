package io.nuvec.distributed.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Goodbye, closing and interrupts. */
@MostlyWaits
class LeavingTest {
  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSlowerRankStillReceivesWhatALeaverSent(boolean sharedMemory) {
    List<Group> groups = trial.form(Rings.tcp().sharedMemory(sharedMemory), 2);
    Group slow = groups.get(1);
    int[] sent = IntStream.range(0, 5000).toArray();
    groups.get(0).send(TypedBuffer.of(sent), 1);
    groups.get(0).close();
    Trial.eventually(() -> slow.health().peers().get(0).state() == PeerState.LEFT);
    assertThat(slow.health().isUp()).isTrue();

    int[] received = new int[sent.length];
    slow.recv(TypedBuffer.of(received), 0);

    assertThat(received).isEqualTo(sent);
    Trial.assertBlames(Trial.awaitDown(slow), 0, "rank 0 left the group");
  }

  @ParameterizedTest
  @CsvSource({"false, 3", "true, 3", "false, 5"})
  void ranksThatCloseRightAfterTheirLastCallLetTheOthersFinishIt(boolean sharedMemory, int size) {
    for (int round = 0; round < 8; round++) {
      int count = round % 2 == 0 ? 1 : 400_000;
      Ranks.each(
          Rings.tcp().sharedMemory(sharedMemory).neighboursOnly().form(size),
          group -> {
            int[] data = new int[count];
            Arrays.fill(data, 1);
            try (group) {
              group.allSum(data);
            }
            assertThat(Arrays.stream(data).allMatch(sum -> sum == size)).isTrue();
          });
    }
  }

  /** The limit is that of a leaver whose peer never confirms, which here would be 7 s. */
  @Test
  void aLeaverIsNotHeldUpByAPeerThatStaysInAnotherCall() throws Exception {
    for (int round = 0; round < 10; round++) {
      List<Group> groups = trial.form(Rings.tcp(), 3);
      FutureTask<Throwable> staying = Trial.attempt(() -> groups.get(1).recv(one(), 2));
      Trial.eventually(() -> !Communicator.behind(groups.get(1)).recentCalls().isEmpty());
      long start = System.nanoTime();
      groups.get(0).close();

      assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(5));
      groups.get(2).send(one(), 1);
      assertThat(Trial.result(staying)).isNull();
    }
  }

  @Test
  void survivorsGoOnWithCallsThatDoNotNeedTheLeaver() {
    List<Group> groups = trial.form(Rings.tcp().neighboursOnly(), 5);
    Trial.assertSums(groups);
    groups.get(3).close();
    Trial.assertBlames(Trial.awaitDown(groups.get(0)), 3, "rank 3 left the group after call 1");

    int[] received = {0};
    groups.get(0).send(TypedBuffer.of(new int[] {42}), 1);
    groups.get(1).recv(TypedBuffer.of(received), 0);
    assertThat(received).containsExactly(42);

    for (int rank : List.of(0, 1, 2, 4)) {
      Trial.assertBlames(catchThrowable(groups.get(rank)::barrier), 3, "left the group");
    }
  }

  @Test
  void aRankThatLeftOnlyBecauseAnotherHadIsNotBlamed() {
    List<Group> groups = trial.form(Rings.tcp(), 5);
    groups.get(0).close();
    assertThatThrownBy(groups.get(1)::barrier).isInstanceOf(PeerFailedException.class);
    Trial.awaitDown(groups.get(2));
    groups.get(2).close();

    Trial.assertBlames(catchThrowable(() -> groups.get(3).recv(one(), 1)), 0, "rank 0 closed");
    Trial.assertBlames(catchThrowable(() -> groups.get(4).recv(one(), 2)), 2, "rank 2 closed");
  }

  @ParameterizedTest
  @CsvSource({"AUTO, false", "AUTO, true", "MLX, false"})
  void closeEndsABlockedCallAndFreesThePort(WireChoice wire, boolean shared) throws Exception {
    List<List<HostPort>> hosts = FreePorts.ring(3, 1);
    List<Group> groups = trial.form(Rings.tcp().wire(wire).sharedMemory(shared), hosts);
    FutureTask<Throwable> blocked = block(groups.get(0));
    FutureTask<Throwable> other = block(groups.get(1));

    long start = System.nanoTime();
    groups.get(0).close();

    assertThat(Trial.result(blocked)).isInstanceOf(GroupClosedException.class);
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(2));
    Trial.listen(hosts.get(0).get(0)).close();
    if (wire == WireChoice.AUTO) {
      Trial.assertBlames(Trial.result(other), 0, "rank 0 closed the group");
    }
  }

  @Test
  void anInterruptFailsTheGroupAndStaysSet() throws Exception {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    Group group = groups.get(0);
    Thread caller = Thread.currentThread();
    FutureTask<Throwable> interrupting =
        Trial.attempt(
            () -> {
              Trial.eventually(() -> !Communicator.behind(group).recentCalls().isEmpty());
              caller.interrupt();
            });

    Throwable thrown = catchThrowable(group::barrier);
    group.close();

    assertThat(Thread.interrupted()).isTrue();
    assertThat(Trial.result(interrupting)).isNull();
    assertThat(thrown).isInstanceOf(GroupClosedException.class).hasMessageContaining("interrupted");
    Trial.assertBlames(Trial.awaitDown(groups.get(1)), 0, "rank 0 was interrupted in a call");
  }

  @Test
  void aSecondThreadIsRefusedWithoutHarm() throws Exception {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    FutureTask<Throwable> first = block(groups.get(0));

    assertThatThrownBy(groups.get(0)::barrier)
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("GroupTemplate");

    groups.get(1).barrier();
    assertThat(Trial.result(first)).isNull();
    Trial.assertSums(groups);
  }

  @Test
  void onTheMlxWireIdleNeighboursSeeADeath() {
    List<Group> groups = trial.form(Rings.tcp().wire(WireChoice.MLX), 4);
    groups.get(1).close();

    for (int rank : List.of(0, 2)) {
      Trial.assertBlames(Trial.awaitDown(groups.get(rank)), 1, "lost its link to rank 1");
      Trial.assertBlames(catchThrowable(() -> groups.get(rank).recv(one(), 1)), 1, "lost its link");
    }
  }

  @Test
  void onTheMlxWireLastBytesOutliveTheirSender() {
    List<Group> groups = trial.form(Rings.tcp().wire(WireChoice.MLX), 3);
    groups.get(0).send(TypedBuffer.of(new int[] {42}), 1);
    groups.get(0).close();
    Trial.awaitDown(groups.get(1));

    TypedBuffer received = one();
    groups.get(1).recv(received, 0);

    assertThat(received.getLong(0)).isEqualTo(42);
  }

  @Test
  void onTheMlxWireALateNeighbourRunsIntoTheCallTimeout() {
    Rings rings = Rings.tcp().wire(WireChoice.MLX).callTimeout(Duration.ofMillis(200));
    assertThatThrownBy(trial.form(rings, 2).get(0)::barrier)
        .isInstanceOf(CallTimeoutException.class)
        .hasMessageContaining("rank 1, or a rank beyond it, is late or frozen");
  }

  private static FutureTask<Throwable> block(Group group) {
    FutureTask<Throwable> call = Trial.attempt(group::barrier);
    Trial.eventually(() -> !Communicator.behind(group).recentCalls().isEmpty());
    return call;
  }

  private static TypedBuffer one() {
    return TypedBuffer.of(new int[1]);
  }
}
