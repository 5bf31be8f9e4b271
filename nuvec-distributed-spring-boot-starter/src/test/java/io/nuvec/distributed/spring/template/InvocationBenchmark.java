package io.nuvec.distributed.spring.template;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.config.FreePorts;
import io.nuvec.distributed.support.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Times an empty invocation between two processes, into target/invocation-benchmark.txt. It runs
 * only when asked for by name.
 */
class InvocationBenchmark {
  private static final int WARM_UP = 50_000;
  private static final int BACK_TO_BACK = 30_000;
  private static final int SPACED = 2_000;
  private static final Duration LIMIT = Duration.ofSeconds(50);

  static class Counter {
    private final AtomicLong runs = new AtomicLong();

    @GroupListener("empty")
    void empty() {
      runs.incrementAndGet();
    }

    @GroupListener("runs")
    long runs() {
      return runs.get();
    }
  }

  @Test
  void measure() throws IOException, InterruptedException {
    StringBuilder report = new StringBuilder();
    for (boolean sharedMemory : List.of(true, false)) {
      String hosts = "127.0.0.1:" + FreePorts.next() + ",127.0.0.1:" + FreePorts.next();
      try (Child caller = start(0, hosts, sharedMemory);
          Child other = start(1, hosts, sharedMemory)) {
        report.append(caller.awaitLine("back to back", LIMIT)).append('\n');
        report.append(caller.awaitLine("apart", LIMIT)).append('\n');
        long runs = WARM_UP + BACK_TO_BACK + SPACED;
        assertThat(caller.awaitLine("runs", LIMIT)).isEqualTo("runs " + List.of(runs, runs));
      }
    }
    Files.writeString(Path.of("target", "invocation-benchmark.txt"), report);
  }

  private static Child start(int rank, String hosts, boolean sharedMemory) {
    List<String> command =
        Child.java(
            InvocationBenchmark.class,
            "--nuvec.distributed.rank=" + rank,
            "--nuvec.distributed.ring.hosts=" + hosts,
            "--nuvec.distributed.shared-memory=" + sharedMemory);
    command.removeIf(option -> option.startsWith("-XX:"));
    return Child.start(command, Map.of());
  }

  public static void main(String[] args) throws IOException {
    try (ConfigurableApplicationContext context = Cluster.application(Counter.class).run(args)) {
      Group group = context.getBean(Group.class);
      if (group.rank() == 0) {
        GroupTemplate template = context.getBean(GroupTemplate.class);
        String link = group.health().peers().get(0).transport();
        time(template, WARM_UP, 0);
        System.out.println(link + ", back to back: " + time(template, BACK_TO_BACK, 0));
        System.out.println(link + ", 2 ms apart:   " + time(template, SPACED, 2_000_000));
        System.out.println("runs " + template.invokeAll("runs", null, long.class));
      }
      System.in.readAllBytes();
    }
  }

  private static String time(GroupTemplate template, int count, long pauseNanos) {
    long[] nanos = new long[count];
    for (int i = 0; i < count; i++) {
      LockSupport.parkNanos(pauseNanos);
      long start = System.nanoTime();
      template.invoke("empty", null);
      nanos[i] = System.nanoTime() - start;
    }
    Arrays.sort(nanos);
    return "median %.1f us, p99 %.1f us"
        .formatted(nanos[count / 2] / 1e3, nanos[count * 99 / 100] / 1e3);
  }
}
