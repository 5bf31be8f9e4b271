package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a rank that never collects by itself keeps of the shared memory of earlier generations. */
class SharedMemoryGrowthIT {
  /** Each new thread would otherwise reserve megabytes of the young generation. */
  private static final String NO_NEED_TO_COLLECT =
      "-Xms1g -Xmn900m -XX:TLABSize=64k -XX:-ResizeTLAB";

  @RegisterExtension final Trial trial = new Trial();
  private Cluster cluster;

  @BeforeEach
  void needsProcesses() {
    Prerequisites.requireCi("many processes, and root to follow a mapping to its file");
    cluster = trial.own(new Cluster(2, /* sharedMemory= */ true));
  }

  @Test
  void theMemoryOfAKilledPeerIsFreedWithNoCollection() throws IOException {
    cluster.jvmOptions(0, NO_NEED_TO_COLLECT).form();
    for (int kill = 0; kill < 4; kill++) {
      cluster.work();
      cluster.kill(1);
      cluster.start(1);
      cluster.await("UP", cluster.ranks());
    }

    assertThat(mappedFileSizes()).hasSize(5).filteredOn(size -> size > 0).hasSize(1);
  }

  @Test
  void memoryDoesNotGrowWithGenerations() throws IOException {
    cluster.jvmOptions(0, NO_NEED_TO_COLLECT).form();
    for (int generation = 1; generation < 40; generation++) {
      cluster.order("close", List.of(1));
      assertThat(cluster.await("UP", cluster.ranks())).allMatch(up -> up.text().contains("shm"));
    }

    assertThat(mappedFileSizes())
        .as("no collection")
        .hasSize(40)
        .filteredOn(size -> size > 0)
        .hasSize(1);
  }

  private List<Long> mappedFileSizes() throws IOException {
    Path process = Path.of("/proc/" + cluster.child(0).process().pid());
    return Files.readAllLines(process.resolve("maps")).stream()
        .filter(line -> line.contains("/dev/shm/nuvec-"))
        .map(line -> process.resolve("map_files").resolve(line.substring(0, line.indexOf(' '))))
        .map(file -> file.toFile().length())
        .toList();
  }
}
