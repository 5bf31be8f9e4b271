package io.nuvec.example.jlama;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Run by {@code scripts/jlama bench}. The ways take turns, and each JVM's second run counts. */
@Tag("loopback-only")
class TokensBenchmark {
  private static final RandomLlama MODEL = new RandomLlama(8, 1024, 2816, 4096);
  private static final int ROUNDS = 3;
  private static final int[][] RANKS_AND_THREADS = {{1, 1}, {2, 1}, {1, 2}};

  @Test
  @Timeout(1200)
  void twoRanksAgainstOne(@TempDir Path folder) throws Exception {
    MODEL.writeTo(folder, 1);
    List<String> report = new ArrayList<>();
    report.add(Files.size(folder.resolve("model.safetensors")) / 1_000_000 + " MB of weights");
    Set<String> texts = new HashSet<>();
    for (int round = 0; round < ROUNDS; round++) {
      for (int[] way : RANKS_AND_THREADS) {
        Run run =
            Run.of(way[0], folder, "--threads", "" + way[1], "--tokens", "128", "--runs", "2");
        assertThat(run.status()).as("%s", run).isZero();
        texts.add(run.lines().get(2));
        report.add("%d ranks of %d threads: %s".formatted(way[0], way[1], run.lines().get(3)));
      }
    }
    Files.write(Path.of("target", "benchmark.txt"), report);
    assertThat(texts).hasSize(1);
  }
}
