package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.CheckedCall;
import io.nuvec.distributed.support.CheckedCall.Kind;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Trial;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A process dies while the others wait for it in each of the calls that MLX lacks, at once. */
class KilledInNewerCallsIT {
  private static final Duration LIMIT = Duration.ofSeconds(30);
  private static final int VICTIM = 2;

  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void everyCallOfEveryRankNamesIt(boolean neighboursOnly) throws Exception {
    Prerequisites.requireCi("many processes");
    Cluster cluster = trial.own(new Cluster(4, /* sharedMemory= */ false));
    if (neighboursOnly) {
      cluster.neighboursOnly();
    }
    cluster.ranks().forEach(rank -> cluster.start(rank, Rank.class));
    for (int rank : cluster.ranks()) {
      cluster.child(rank).awaitLine("CALLING", LIMIT);
    }
    long killed = cluster.kill(VICTIM);
    for (int rank : cluster.except(VICTIM)) {
      String[] report = cluster.child(rank).awaitLine("BLAMED", LIMIT).split(";", -1);
      assertThat(report[1]).isEqualTo("[" + VICTIM + "]");
      assertThat(Long.parseLong(report[2]) - killed).isLessThanOrEqualTo(1000);
    }
  }

  /** Makes one kind of call for ever in each of many sub-groups, and splits its group for ever. */
  static final class Rank {
    public static void main(String[] arguments) {
      Group all = Distributed.init(true, Backend.RING);
      List<Kind> kinds = Kind.ofNuvecWireOnly();
      List<Group> subGroups = kinds.stream().map(kind -> all.split(0, 0)).toList();
      List<CompletableFuture<Void>> loops = new ArrayList<>();
      for (int i = 0; i < kinds.size(); i++) {
        loops.add(forEver(subGroups.get(i), CheckedCall.of(kinds.get(i), 400)::run));
      }
      loops.add(forEver(all, group -> group.split(group.rank() / 2, 0).close()));
      while (subGroups.stream()
          .anyMatch(sub -> Communicator.behind(sub).recentCalls().size() < 3)) {
        LockSupport.parkNanos(10_000_000);
      }
      System.out.println("CALLING");
      List<String> blamed =
          loops.stream()
              .map(loop -> loop.handle((nothing, thrown) -> blameOf(thrown)).join())
              .distinct()
              .toList();
      System.out.println("BLAMED;" + blamed + ";" + System.currentTimeMillis());
    }

    private static CompletableFuture<Void> forEver(Group group, Consumer<Group> call) {
      return group.submit(
          same -> {
            while (true) {
              call.accept(same);
              LockSupport.parkNanos(same.rank() == VICTIM ? 50_000_000 : 0);
            }
          });
    }

    private static String blameOf(Throwable thrown) {
      return thrown instanceof PeerFailedException e ? "" + e.rank() : thrown.toString();
    }
  }
}
