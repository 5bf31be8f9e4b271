package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Compares pairs of cases on three processes, in alternating rounds, into
 * target/invocation-benchmark.txt and target/shard-benchmark.txt. It runs only when asked for by
 * name.
 */
class InvocationBenchmark {
  private static final int ROUNDS = 3;
  private static final int ROUNDS_OF_A_SECOND = 7;
  private static final Duration LIMIT = Duration.ofSeconds(60);

  private final List<Child> processes = new ArrayList<>();
  private final StringBuilder report = new StringBuilder();

  private record Case(Child caller, String command) {
    double[] measure() throws IOException, InterruptedException {
      caller.writeLine(command);
      String answer =
          caller.awaitLine(BenchmarkRank.ANSWER, LIMIT).split(BenchmarkRank.ANSWER, 2)[1];
      return Stream.of(answer.split(" ", -1)).mapToDouble(Double::parseDouble).toArray();
    }
  }

  @AfterEach
  void stop() {
    processes.forEach(Child::close);
  }

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void measure() throws IOException, InterruptedException {
    Child now = startGroup();
    compareWarm(
        "empty, against 3 KiB of bytes (us)",
        new Case(now, "time empty"),
        new Case(now, "time bytes"));
    compareWarm(
        "768 floats, against bytes (us)",
        new Case(now, "time floats"),
        new Case(now, "time bytes"));
    Case eightCallers = new Case(now, "rate ordered 8 30000 0");
    compare(
        "concurrency 16, against ordered (1/s)",
        ROUNDS,
        new Case(now, "rate concurrent 32 30000 0"),
        eightCallers);
    Case overload = new Case(now, "rate ordered 64 500 0");
    compare("64 callers, against 8 (1/s)", ROUNDS, overload, eightCallers);
    report.append("  p99 of the time to be shed: %.0f us%n".formatted(overload.measure()[1]));
    compare(
        "5% throw, against none (1/s)",
        ROUNDS, new Case(now, "rate ordered 8 30000 5"), eightCallers);
    compare(
        "quick p99 beside slow, against alone (us)",
        ROUNDS,
        new Case(now, "quick 32"),
        new Case(now, "quick 0"));

    Files.writeString(Path.of("target", "invocation-benchmark.txt"), report);
  }

  @Test
  @Timeout(value = 5, unit = TimeUnit.MINUTES)
  void measureShards() throws IOException, InterruptedException {
    Child now = startGroup();
    Case few = new Case(now, "each few");
    compareWarm("64 shards, against invokeAll (us)", few, new Case(now, "all"));
    compareWarm("640 shards, against 64 (us)", new Case(now, "each many"), few);
    Files.writeString(Path.of("target", "shard-benchmark.txt"), report);
  }

  private void compareWarm(String title, Case first, Case second)
      throws IOException, InterruptedException {
    for (int round = 0; round < ROUNDS_OF_A_SECOND; round++) {
      first.measure();
      second.measure();
    }
    compare(title, ROUNDS_OF_A_SECOND, first, second);
  }

  private void compare(String title, int rounds, Case first, Case second)
      throws IOException, InterruptedException {
    double[] firsts = new double[rounds];
    double[] seconds = new double[rounds];
    for (int round = 0; round < rounds; round++) {
      firsts[round] = first.measure()[0];
      seconds[round] = second.measure()[0];
    }
    Arrays.sort(firsts);
    Arrays.sort(seconds);
    report.append(
        "%s: %s and %s, ratio %.2f%n"
            .formatted(
                title,
                describe(firsts),
                describe(seconds),
                firsts[rounds / 2] / seconds[rounds / 2]));
  }

  private static String describe(double[] sorted) {
    return "%.1f (%.1f to %.1f)"
        .formatted(sorted[sorted.length / 2], sorted[0], sorted[sorted.length - 1]);
  }

  /** Returns rank 0. */
  private Child startGroup() throws InterruptedException {
    List<Child> ranks = new ArrayList<>();
    for (Map<String, String> place : LocalRanks.of(3).properties()) {
      List<String> settings = new ArrayList<>(List.of("--logging.level.io.nuvec=error"));
      place.forEach((name, value) -> settings.add("--" + name + "=" + value));
      List<String> command = Child.java(BenchmarkRank.class, settings.toArray(String[]::new));
      command.removeIf(option -> option.startsWith("-XX:"));
      Child rank = Child.start(command, Map.of());
      processes.add(rank);
      ranks.add(rank);
    }
    for (Child rank : ranks) {
      rank.awaitLine(BenchmarkRank.ANSWER, LIMIT);
    }
    return ranks.get(0);
  }
}
