package io.nuvec.distributed.internal.monitor;

import static io.nuvec.distributed.support.Trial.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupStatus;
import io.nuvec.distributed.GroupStatus.MemberStatus;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@MostlyWaits
class StatusTest {
  @RegisterExtension final Trial trial = new Trial();

  @Test
  void everyRankLearnsWhoHasNotMadeTheCallThoughItIsNoNeighbour() {
    List<Group> groups = trial.form(Rings.tcp().neighboursOnly(), 5);
    Trial.assertSums(groups);
    List<FutureTask<Throwable>> waiting =
        groups.stream()
            .filter(group -> group.rank() != 2)
            .map(group -> Trial.attempt(group::barrier))
            .toList();

    eventually(
        () -> groups.stream().allMatch(group -> stragglerOf(group).equals(Optional.of("2"))));

    for (Group group : groups) {
      eventually(() -> group.status().members().get(2).collectives() == 1);
      List<MemberStatus> members = group.status().members();
      assertThat(members).map(MemberStatus::member).isEqualTo(group.members());
      assertThat(members).map(MemberStatus::collectives).containsExactly(2L, 2L, 1L, 2L, 2L);
      assertThat(members.get(2).call()).hasValue("call 1, allSum(int32 x 2)");
      assertThat(members.get(4).call()).hasValue("call 2, barrier()");
    }
    groups.get(2).barrier();
    assertThat(Trial.results(waiting)).containsOnlyNulls();
    eventually(() -> groups.stream().allMatch(group -> stragglerOf(group).isEmpty()));
  }

  @Test
  void aSubGroupHasItsOwnCallsAndNamesMembersByTheirIds() {
    List<Group> reversed =
        Ranks.map(trial.form(Rings.tcp(), 2), group -> group.split(0, -group.rank()));
    Group first = reversed.get(1);

    FutureTask<Throwable> waiting = Trial.attempt(first::barrier);

    eventually(() -> stragglerOf(first).equals(Optional.of("0")));
    assertThat(first.status().members()).map(MemberStatus::collectives).containsExactly(1L, 0L);
    first.abort(new IllegalStateException("enough"));
    assertThat(stragglerOf(first)).isEmpty();
    eventually(waiting::isDone);
  }

  @Test
  void withoutHeartbeatsARankKnowsOnlyItsOwnCalls() {
    List<Group> groups = trial.form(Rings.tcp().wire(WireChoice.MLX), 2);
    Trial.assertSums(groups);
    Group alone = Distributed.single();

    assertThat(groups.get(1).status().members())
        .map(MemberStatus::collectives)
        .containsExactly(0L, 1L);
    assertThat(alone.status()).isEqualTo(GroupStatus.of(alone.members()));
  }

  private static Optional<String> stragglerOf(Group group) {
    return group.status().straggler().map(Member::id);
  }
}
