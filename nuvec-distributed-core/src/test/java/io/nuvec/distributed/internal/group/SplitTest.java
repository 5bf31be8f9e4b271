package io.nuvec.distributed.internal.group;

import static io.nuvec.distributed.support.Trial.assertBlames;
import static io.nuvec.distributed.support.Trial.assertSums;
import static io.nuvec.distributed.support.Trial.awaitDown;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.management.UnixOperatingSystemMXBean;
import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.collective.SubGroups;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SplitTest {
  @RegisterExtension final Trial trial = new Trial();

  @Test
  void ordersByKeyAndThenByRankAtAnyDepth() {
    int[] keys = {5, 0, -7, 0, 5, 0};
    List<Group> halves =
        Ranks.map(trial.form(Rings.tcp(), 6), all -> all.split(all.rank() % 2, keys[all.rank()]));
    assertThat(idsOf(halves.get(0))).containsExactly("2", "0", "4");
    assertThat(idsOf(halves.get(1))).containsExactly("1", "3", "5");
    assertThat(halves).map(Group::rank).containsExactly(1, 0, 0, 1, 2, 2);

    List<Group> inner = Ranks.map(halves, half -> half.split(half.rank() % 2, -half.rank()));
    Ranks.close(halves);
    assertThat(idsOf(inner.get(2))).containsExactly("4", "2");
    assertThat(inner.get(2).health().details()).containsEntry("sub-group", "ranks 4, 2");
    assertSums(List.of(inner.get(2), inner.get(4)));
    assertThat(idsOf(inner.get(3).split(0, 0))).containsExactly("3");
  }

  @Test
  void callsRunBesideThoseOfTheParent() {
    Ranks.each(
        trial.form(Rings.tcp(), 2),
        all -> {
          Group sub = all.split(0, 0);
          // The two ranks start them in opposite orders, so neither can finish alone.
          CompletableFuture<Void> first = (all.rank() == 0 ? all : sub).submit(Group::barrier);
          (all.rank() == 0 ? sub : all).barrier();
          first.get();
        });
  }

  @Test
  void callsThatDifferFailTheSubGroupAloneAndGiveBothNumbers() {
    List<Group> groups = trial.form(Rings.tcp(), 4);
    List<Group> pairs = pairsOf(groups);
    assertThat(Ranks.thrown(pairs.subList(2, 4), pair -> pair.allSum(new int[1 + pair.rank()])))
        .allSatisfy(
            thrown ->
                assertThat(thrown)
                    .isInstanceOf(CallMismatchException.class)
                    .hasMessageMatching(
                        ".*x 2\\) \\[sub-group: its rank (0 is rank 2|1 is rank 3) of the whole group,"
                            + " and its ranks in order are \\[2, 3]]"));
    assertSums(pairs.subList(0, 2));
    assertSums(groups);
  }

  @Test
  void everySubGroupEndsWithTheWholeGroup() {
    List<Group> groups = trial.form(Rings.tcp(), 4);
    List<Group> pairs = pairsOf(groups);
    groups.get(3).abort(new IllegalStateException("out of disk"));
    assertBlames(awaitDown(pairs.get(2)), 1, "its rank 1 is rank 3 of the whole group");
    assertThat(Ranks.thrown(pairs, Group::barrier))
        .allSatisfy(thrown -> assertThat(thrown).hasMessageContaining("out of disk"));
  }

  @Test
  void ranksThatLeaveDoNotCutOffASubGroupWithoutThem() {
    List<Group> groups = trial.form(Rings.tcp(), 4);
    List<Group> pairs = pairsOf(groups);
    Ranks.close(groups.subList(0, 2));
    groups.forEach(Trial::awaitDown);
    assertSums(pairs.subList(2, 4));
    groups.get(2).close();
    assertThat(pairs.get(2).health().cause()).containsInstanceOf(GroupClosedException.class);
    assertBlames(awaitDown(pairs.get(3)), 0, "left");
  }

  @Test
  void aMissingSplitIsAMismatch() {
    List<Throwable> thrown =
        Ranks.thrown(
            trial.form(Rings.tcp(), 3), all -> (all.rank() == 1 ? all : all.split(0, 0)).barrier());
    assertThat(thrown)
        .allSatisfy(
            one ->
                assertThat(one)
                    .isInstanceOf(CallMismatchException.class)
                    .hasMessageContainingAll("split()", "barrier()"));
  }

  @Test
  void aRingOfNeighboursSplitsOnlyAlongItsLinks() {
    List<Group> groups = trial.form(Rings.tcp().neighboursOnly(), 5);
    int[] colors = {0, 0, 1, 2, 1};
    assertRefused(groups, colors, UnsupportedOperationException.class, "no route from its rank 2");
    assertSums(pairsOf(groups).subList(2, 4));
    assertSums(Ranks.map(groups, all -> all.split(0, -all.rank())));
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 5})
  void aLoopOfCablesSplitsIntoPairsAndRunsBackwards(int size) {
    List<List<HostPort>> hosts = FreePorts.ring(size, 1);
    List<HostPort> unreachable = List.of(new HostPort("127.0.0.1", FreePorts.next()));
    List<Group> groups =
        Ranks.times(
            size,
            rank -> {
              List<List<HostPort>> seen = new ArrayList<>(hosts);
              seen.set((rank + size - 1) % size, unreachable);
              return trial.own(Rings.tcp().neighboursOnly().join(rank, seen, 0));
            });

    assertSums(pairsOf(groups).subList(0, 2));
    List<Group> ends = Ranks.map(groups, all -> all.split(all.rank() % (size - 1), 0));
    assertSums(List.of(ends.get(0), ends.get(size - 1)));
    assertSums(Ranks.map(groups, all -> all.split(0, -all.rank())));
  }

  @Test
  void mlxWireRefusesAtOnce() {
    Class<?> refusal = UnsupportedOperationException.class;

    assertRefused(trial.form(Rings.tcp().wire(WireChoice.MLX), 2), new int[2], refusal, "MLX");
  }

  @Test
  void theLimitOfOneRankStopsAll() {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    List<Group> singles = Ranks.map(groups, all -> all.split(all.rank(), 0));
    List<Group> further = new ArrayList<>();
    while (further.size() < SubGroups.MOST_OPEN - 1) {
      further.add(singles.get(1).split(0, 0));
    }
    assertRefused(groups, new int[2], IllegalStateException.class, "rank 1 has 64 sub-groups");
    further.get(0).close();
    assertSums(pairsOf(groups));
  }

  @Test
  void itsCallsCountInTheMetricsOfTheWholeGroup() {
    CallStatistics statistics = new CallStatistics();
    Group sub = trial.own(Communicator.alone(1, statistics).handle()).split(0, 0);
    statistics.enable();
    sub.barrier();
    assertThat(
            statistics.calls(
                GroupHandle.operations().stream()
                    .filter(one -> one.meterName().equals("barrier"))
                    .findAny()
                    .orElseThrow()))
        .isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void splittingAndClosingLeaksNothing(boolean sharedMemory) {
    Prerequisites.requireUnix("a count of file descriptors");
    UnixOperatingSystemMXBean system =
        (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    List<Group> groups = trial.form(Rings.tcp().sharedMemory(sharedMemory), 2);
    List<WeakReference<Group>> early = splitAndClose(groups, 5);
    // A group opens its selector when a call first sleeps, which must not look like a leak.
    Ranks.each(
        groups,
        all -> {
          for (int late = 0; late < all.size(); late++) {
            Thread.sleep(all.rank() == late ? 100 : 0);
            all.barrier();
          }
        });
    long descriptors = system.getOpenFileDescriptorCount();
    boolean atLength = sharedMemory ? Prerequisites.isFullRun() : Prerequisites.isCi();
    splitAndClose(groups, atLength ? 1000 : 40);
    await()
        .atMost(Trial.SOON)
        .untilAsserted(
            () -> {
              assertThat(system.getOpenFileDescriptorCount()).isLessThanOrEqualTo(descriptors);
              assertThat(Thread.getAllStackTraces().keySet())
                  .noneMatch(thread -> thread.getName().matches("nuvec-(submit|callback|dial).*"));
            });
    System.gc();
    assertThat(early).allMatch(closed -> closed.refersTo(null));
  }

  @Test
  void aSubGroupDoesNotKeepItsClosedAncestorsInMemory() {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    Queue<WeakReference<Group>> closed = new ConcurrentLinkedQueue<>();
    List<Group> youngest =
        Ranks.map(
            groups,
            all -> {
              try (Group middle = all.split(0, 0)) {
                closed.add(new WeakReference<>(middle));
                return middle.split(0, 0);
              }
            });
    Trial.eventually(
        () -> {
          // The whole group forgets closed sub-groups at its next split.
          splitAndClose(groups, 1);
          System.gc();
          return closed.stream().allMatch(ancestor -> ancestor.refersTo(null));
        });
    Trial.assertSums(youngest);
  }

  private static List<WeakReference<Group>> splitAndClose(List<Group> groups, int rounds) {
    return Ranks.map(
        groups,
        all -> {
          WeakReference<Group> last = null;
          for (int round = 0; round < rounds; round++) {
            try (Group sub = all.split(0, 0)) {
              sub.submit(Group::barrier).get();
              last = new WeakReference<>(sub);
            }
          }
          return last;
        });
  }

  private static void assertRefused(List<Group> groups, int[] colors, Class<?> type, String text) {
    assertThat(Ranks.thrown(groups, all -> all.split(colors[all.rank()], 0)))
        .allSatisfy(thrown -> assertThat(thrown).isInstanceOf(type).hasMessageContaining(text));
    assertSums(groups);
  }

  private static List<Group> pairsOf(List<Group> groups) {
    return Ranks.map(groups, all -> all.split(all.rank() / 2, 0));
  }

  private static List<String> idsOf(Group group) {
    return group.members().stream().map(Member::id).toList();
  }
}
