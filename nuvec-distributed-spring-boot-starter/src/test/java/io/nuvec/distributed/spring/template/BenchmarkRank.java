package io.nuvec.distributed.spring.template;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.shard.ShardListener;
import io.nuvec.distributed.spring.shard.Shards;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** One rank of {@link InvocationBenchmark}. It measures one case for each line of its input. */
final class BenchmarkRank {
  static final String ANSWER = "answer: ";

  private static final int RANKS = 3;
  private static final long SECOND = 1_000_000_000;

  static class Listening {
    final Set<Integer> ran = ConcurrentHashMap.newKeySet();

    @GroupListener("ordered")
    int ordered(int request, Group group) throws InterruptedException {
      ran.add(request);
      if (request < 0) {
        throw new IllegalArgumentException("a bad request");
      }
      Thread.sleep(20);
      return quick(request, group);
    }

    @GroupListener(value = "concurrent", concurrency = 16)
    int concurrent(int request, Group group) throws InterruptedException {
      return ordered(request, group);
    }

    @GroupListener(value = "quick", concurrency = 4)
    int quick(int request, Group group) {
      int[] sum = {request};
      group.allSum(sum);
      return sum[0];
    }

    @GroupListener("floats")
    int floats(float[] request) {
      return request.length;
    }

    @GroupListener("bytes")
    int bytes(byte[] request) {
      return request.length / Float.BYTES;
    }

    @GroupListener("empty")
    void empty() {}

    @GroupListener(value = "trivial", concurrency = 16)
    int trivial(int request) {
      return request;
    }

    @Bean
    static Shards<Integer> few() {
      return Shards.of(64, shard -> shard);
    }

    @Bean
    static Shards<Integer> many() {
      return Shards.of(640, shard -> shard);
    }

    @ShardListener(value = "trivial", shards = "few")
    int ofFew(int shard, int request) {
      return shard + request;
    }

    @ShardListener(value = "trivial", shards = "many")
    int ofMany(int shard, int request) {
      return shard + request;
    }
  }

  private final ConfigurableApplicationContext context;
  private final GroupOperations template;
  private final Listening listening;
  private final AtomicInteger lastRequest = new AtomicInteger();

  private BenchmarkRank(ConfigurableApplicationContext context) {
    this.context = context;
    template = context.getBean(GroupOperations.class);
    listening = context.getBean(Listening.class);
  }

  public static void main(String[] arguments) throws IOException {
    try (var context = Cluster.application(Listening.class).run(arguments)) {
      BenchmarkRank rank = new BenchmarkRank(context);
      System.out.println(ANSWER + "ready");
      new BufferedReader(new InputStreamReader(System.in, UTF_8))
          .lines()
          .forEach(line -> System.out.println(ANSWER + rank.measure(line.split(" ", -1))));
    }
  }

  /**
   * Commands: {@code rate LISTENER CALLERS TIMEOUT_MS BAD_PERCENT}, {@code time LISTENER}, {@code
   * all}, {@code each SHARDS} and {@code quick SLOW_CALLERS}.
   */
  private String measure(String[] words) {
    return switch (words[0]) {
      case "rate" ->
          rate(
              words[1],
              Integer.parseInt(words[2]),
              Integer.parseInt(words[3]),
              Integer.parseInt(words[4]));
      case "all" ->
          ""
              + percentile(
                  time(
                      () ->
                          require(
                              template.invokeAll("trivial", 7, int.class).equals(List.of(7, 7, 7))),
                      1,
                      0),
                  50);
      case "each" ->
          "" + percentile(time(readOf(context.getBean(words[1], Shards.class)), 1, 0), 50);
      case "time" -> "" + percentile(time(invocationOf(words[1]), 1, 0), 50);
      default -> {
        var slow = Probes.async(() -> rate("concurrent", Integer.parseInt(words[1]), 30_000, 0));
        LockSupport.parkNanos(SECOND / 2);
        long[] nanos = time(() -> checkSum(template, "quick", 1), 3, SECOND / 1000);
        slow.join();
        yield "" + percentile(nanos, 99);
      }
    };
  }

  private static Runnable readOf(Shards<?> shards) {
    List<Integer> expected = IntStream.range(7, 7 + shards.count()).boxed().toList();
    return () -> require(shards.invokeEach("trivial", 7, int.class).equals(expected));
  }

  private Runnable invocationOf(String listener) {
    float[] floats = new float[768];
    Arrays.fill(floats, (float) Math.PI);
    Object request = listener.equals("floats") ? floats : new byte[floats.length * Float.BYTES];
    return listener.equals("empty")
        ? () -> template.invoke("empty", null)
        : () -> require(template.invoke(listener, request, int.class) == floats.length);
  }

  /** Good answers a second over 3 s, after 1 s to settle; and the p99 of the time to be shed. */
  private String rate(String listener, int callers, int timeoutMillis, int badPercent) {
    GroupOperations view = template.withTimeout(Duration.ofMillis(timeoutMillis));
    long from = System.nanoTime() + SECOND;
    long until = from + 3 * SECOND;
    LongAdder answers = new LongAdder();
    Map<Integer, Long> shed = new ConcurrentHashMap<>();
    Runnable caller =
        () -> {
          for (long start = System.nanoTime(); start < until; start = System.nanoTime()) {
            int request = lastRequest.incrementAndGet();
            boolean bad = request * badPercent % 100 < badPercent;
            try {
              checkSum(view, listener, bad ? -request : request);
              long now = System.nanoTime();
              answers.add(now >= from && now < until ? 1 : 0);
            } catch (ListenerFailedException e) {
              if (!bad) {
                throw e;
              }
            } catch (InvocationTimeoutException e) {
              if (!e.mayHaveStarted()) {
                shed.put(request, System.nanoTime() - start);
              }
            }
          }
        };
    Stream.generate(() -> Probes.async(caller))
        .limit(callers)
        .toList()
        .forEach(CompletableFuture::join);
    require(Collections.disjoint(listening.ran, shed.keySet()));
    long[] nanos = shed.values().stream().mapToLong(Long::longValue).toArray();
    return answers.sum() / 3.0 + " " + (nanos.length == 0 ? 0 : percentile(nanos, 99));
  }

  private static long[] time(Runnable invocation, int seconds, long pauseNanos) {
    LongStream.Builder nanos = LongStream.builder();
    for (long until = System.nanoTime() + seconds * SECOND; System.nanoTime() < until; ) {
      LockSupport.parkNanos(pauseNanos);
      long start = System.nanoTime();
      invocation.run();
      nanos.add(System.nanoTime() - start);
    }
    return nanos.build().toArray();
  }

  /** In microseconds. */
  private static double percentile(long[] nanos, int percent) {
    Arrays.sort(nanos);
    return nanos[nanos.length * percent / 100] / 1e3;
  }

  private static void checkSum(GroupOperations template, String listener, int request) {
    require(template.invoke(listener, request, int.class) == RANKS * request);
  }

  private static void require(boolean right) {
    if (!right) {
      throw new AssertionError("a wrong result");
    }
  }
}
