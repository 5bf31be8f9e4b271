package io.nuvec.example.jlama;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Run by {@code scripts/jlama bench}. The ways take turns, and each JVM's second run counts. */
@Tag("loopback-only")
class TokensBenchmark {
  private static final RandomLlama MODEL = new RandomLlama(8, 1024, 2816, 4096);
  private static final int ROUNDS = 3;

  private final List<String> report = new ArrayList<>();
  private final Set<String> texts = new HashSet<>();
  @TempDir private Path folder;

  @Test
  @Timeout(1200)
  void twoRanksAgainstOne() throws Exception {
    MODEL.writeTo(folder, 1);
    report.add(Files.size(folder.resolve("model.safetensors")) / 1_000_000 + " MB of weights");
    for (int round = 0; round < ROUNDS; round++) {
      note("one rank", generate(1, 1));
      note("two ranks", generate(2, 1));
      note("one rank of two threads", generate(1, 2));
      // Two that never wait for each other show the most that the second core can give.
      FutureTask<Run> other = new FutureTask<>(() -> generate(1, 1));
      Thread.ofPlatform().start(other);
      note("one rank beside another", generate(1, 1));
      note("that other", other.get());
    }
    Files.write(Path.of("target", "benchmark.txt"), report);
    assertThat(texts).hasSize(1);
  }

  private Run generate(int ranks, int threads) throws InterruptedException {
    return Run.of(ranks, folder, "--threads", "" + threads, "--tokens", "128", "--runs", "2");
  }

  private void note(String way, Run run) {
    assertThat(run.status()).as("%s", run).isZero();
    assertThat(run.lines().get(3)).startsWith("128 tokens");
    texts.add(run.lines().get(2));
    report.add(way + ": " + run.lines().get(3));
  }
}
