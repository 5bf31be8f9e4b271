package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Trial;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Processes that know only where rank 0 is. */
class CoordinatorIT {
  @RegisterExtension final Trial trial = new Trial();

  @Test
  void groupFormsAgainAfterEachRankIsKilledAndReturnsOnANewPort() {
    Cluster cluster = trial.own(new Cluster(3, /* sharedMemory= */ true)).withCoordinator();
    cluster.form();
    long generation = cluster.work();

    for (int victim : List.of(1, 0)) {
      cluster.kill(victim);
      cluster.awaitBlameOn(victim);
      cluster.start(victim);
      cluster.await("UP", cluster.ranks());

      assertThat(cluster.work()).isEqualTo(++generation);
    }
  }
}
