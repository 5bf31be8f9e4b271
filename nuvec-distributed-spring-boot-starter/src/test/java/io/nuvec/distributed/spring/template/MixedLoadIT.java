package io.nuvec.distributed.spring.template;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.UnixOperatingSystemMXBean;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * {@link MixedLoad} on three processes, of which some are killed and started again. The full run
 * makes 100,000 invocations. With {@code -Dnuvec.ranks.java=PATH} the ranks run on that {@code
 * java}, and from version 21 the callers are virtual threads.
 */
class MixedLoadIT {
  private static final Duration LIMIT = Duration.ofSeconds(60);
  private static final String ANSWER = "answer: ";

  private final String hosts =
      Stream.generate(() -> "127.0.0.1:" + FreePorts.next())
          .limit(3)
          .collect(Collectors.joining(","));
  private final Child[] ranks = new Child[3];
  private int lastSeed;
  private int finishedByTheKilled;

  @AfterEach
  void stop() {
    Stream.of(ranks).filter(Objects::nonNull).forEach(Child::close);
  }

  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void everyInvocationEndsAsItShouldAndNothingGrows() throws Exception {
    Prerequisites.requireCi("three busy processes");
    int total = Prerequisites.isFullRun() ? 100_000 : 6_000;
    int stages = Prerequisites.isFullRun() ? 6 : 2;
    IntStream.range(0, 3).forEach(this::start);

    awaitFinished(total / stages);
    long[] early = usage();
    for (int stage = 2; stage <= stages; stage++) {
      int victim = 1 + stage % 2;
      assertThat(ask(victim, "violations")).isEqualTo("[]");
      finishedByTheKilled += Integer.parseInt(ask(victim, "finished"));
      ranks[victim].signal("KILL");
      ranks[victim].close();
      start(victim);
      awaitFinished(total * stage / stages);
    }
    long[] late = usage();

    for (int rank = 0; rank < 3; rank++) {
      assertThat(ask(rank, "stop")).isEqualTo("[]");
      System.out.println("rank " + rank + ": " + ask(rank, "outcomes"));
    }
    System.out.println(
        "heap, threads, files: " + Arrays.toString(early) + " then " + Arrays.toString(late));
    assertThat(late[0] - early[0]).as("growth of the heap").isLessThan(4 << 20);
    assertThat(late[1] - early[1]).as("growth in threads").isLessThan(16);
    assertThat(late[2] - early[2]).as("growth in open files").isLessThan(24);
  }

  private void start(int rank) {
    List<String> command =
        Child.java(
            MixedLoadIT.class,
            "--seed=" + ++lastSeed,
            "--spring.threads.virtual.enabled=true",
            "--logging.level.io.nuvec=error",
            "--nuvec.distributed.form-timeout=60",
            "--nuvec.distributed.rank=" + rank,
            "--nuvec.distributed.ring.hosts=" + hosts);
    command.set(0, System.getProperty("nuvec.ranks.java", command.get(0)));
    ranks[rank] = Child.start(command, Map.of());
  }

  private void awaitFinished(int goal) throws Exception {
    int finished;
    do {
      Thread.sleep(200);
      finished = finishedByTheKilled;
      for (int rank = 0; rank < 3; rank++) {
        finished += Integer.parseInt(ask(rank, "finished"));
      }
    } while (finished < goal);
  }

  /** Of rank 0, which is never killed. */
  private long[] usage() throws Exception {
    return Stream.of(ask(0, "usage").split(" ", -1)).mapToLong(Long::parseLong).toArray();
  }

  private String ask(int rank, String question) throws Exception {
    ranks[rank].writeLine(question);
    return ranks[rank].awaitLine(ANSWER, LIMIT).split(ANSWER, 2)[1];
  }

  public static void main(String[] arguments) throws Exception {
    try (var context = Cluster.application(MixedLoad.class).run(arguments)) {
      MixedLoad load = context.getBean(MixedLoad.class);
      load.start(context.getEnvironment().getRequiredProperty("seed", Long.class));
      BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        Object answer =
            switch (line) {
              case "finished" -> load.finished;
              case "violations" -> load.violations;
              case "outcomes" ->
                  "Java " + Runtime.version().feature() + " " + new TreeMap<>(load.outcomes);
              case "stop" -> load.stop();
              default -> ownUsage();
            };
        System.out.println(ANSWER + answer);
      }
    }
  }

  private static String ownUsage() {
    System.gc();
    long heap =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .map(MemoryPoolMXBean::getCollectionUsage)
            .filter(Objects::nonNull)
            .mapToLong(MemoryUsage::getUsed)
            .sum();
    long files = 0;
    if (ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix) {
      files = unix.getOpenFileDescriptorCount();
    }
    return heap + " " + ManagementFactory.getThreadMXBean().getThreadCount() + " " + files;
  }
}
