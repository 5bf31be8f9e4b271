package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.SharedFolder;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The few of the {@link ElasticTrials} that are quick and need no root. */
@Timeout(120)
class ElasticProcessesIT {
  @BeforeAll
  static void requireCi() {
    Prerequisites.requireCi("many JVMs");
  }

  @Test
  void processesJoinLeaveAndDie() throws Exception {
    try (SharedFolder store = SharedFolder.start();
        ElasticCluster cluster = new ElasticCluster(store, Duration.ofSeconds(30), null)) {
      ElasticTrials.checkJoinAndGoodbye(cluster, "");
      List<String> members = cluster.resize(3);
      long start = System.currentTimeMillis();
      cluster.kill(members.get(0));

      List<Event> working = cluster.awaitChangeTo(members.subList(1, 3));
      Cluster.assertWithin("a kill", start, working, Duration.ofSeconds(2));
      assertThat(ElasticCluster.rosterOf(working)).isEqualTo(members.subList(1, 3));
    }
  }
}
