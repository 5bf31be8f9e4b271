package io.nuvec.distributed.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.Child;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Ranks in processes of their own, on a real device: scripts/test-soft-roce runs it. */
class SoftRoceProcesses {
  private static final Duration LIMIT = Duration.ofMinutes(2);
  private static final String MESH_OF_THREE =
      "[[null, \"rxe0\", \"rxe0\"], [\"rxe0\", null, \"rxe0\"], [\"rxe0\", \"rxe0\", null]]";

  private final int port = FreePorts.next();
  private final List<Child> started = new ArrayList<>();

  @TempDir Path folder;

  @AfterEach
  void stop() {
    started.forEach(Child::close);
  }

  @Test
  void aKilledRankIsNamedAndRejoins() throws Exception {
    Files.writeString(folder.resolve("devices.json"), MESH_OF_THREE);
    List<Child> ranks = new ArrayList<>(List.of(start(0), start(1), start(2)));
    assertThat(ranks.get(0).awaitLine("available:", LIMIT)).endsWith("true");
    assertThat(ranks.get(0).awaitLine("devices:", LIMIT))
        .contains("rxe0: ACTIVE, GID ::ffff:127.77.0.1 at index 1");
    awaitSums(ranks, 1);

    ranks.remove(2).close();
    for (Child survivor : ranks) {
      assertThat(survivor.awaitLine("lost rank", LIMIT)).startsWith("lost rank 2:");
    }
    ranks.add(start(2));

    awaitSums(ranks, 2);
  }

  @Test
  void anUnknownDeviceIsAnErrorThatListsThoseThereAre() {
    assertThatExceptionOfType(DistributedConfigurationException.class)
        .isThrownBy(() -> Cluster.mesh(2, 1).real("rdma_en2").join(1))
        .withMessageContaining("rdma_en2, but this machine has only rxe0");
  }

  private Child start(int rank) {
    Map<String, String> variables =
        Map.of(
            "JACCL_RANK",
            Integer.toString(rank),
            "JACCL_IBV_DEVICES",
            folder.resolve("devices.json").toString(),
            "JACCL_COORDINATOR",
            "127.0.0.1:" + port,
            "NUVEC_DISTRIBUTED_JACCL_QUEUE_PAIR",
            "uc",
            "NUVEC_DISTRIBUTED_TIMEOUT",
            "120");
    Child child = Child.start(Child.java(SummingRank.class), variables);
    started.add(child);
    return child;
  }

  private static void awaitSums(List<Child> ranks, int generation) throws InterruptedException {
    for (Child rank : ranks) {
      assertThat(rank.awaitLine("summed", LIMIT))
          .contains("generation " + generation + " UP", "backend=jaccl");
    }
  }
}
