package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.sample.Searches.Search;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Many clients on three ranks at once. Every answer is checked. */
class LoadIT {
  private static final int CLIENTS = 32;
  private static final int SEARCHES = 10_000;
  private static final int VICTIM = 1;

  @AutoClose private final Ring ring = new Ring(3);

  @AutoClose("shutdownNow")
  private final ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);

  private interface Client {
    void run(int rank) throws Exception;
  }

  @Test
  @Timeout(300)
  void searchesAreRightUnderLoadAndAcrossAKill() throws Exception {
    Prerequisites.requireCi("both cores for a minute");
    ring.startAll();
    ring.awaitTrained();

    searchSteadily();
    searchAcrossAKill();
  }

  private void searchSteadily() throws Exception {
    List<Search> searches = Searches.ALL;
    AtomicInteger next = new AtomicInteger();
    long[] nanos = new long[SEARCHES];
    long start = System.nanoTime();
    join(
        startClients(
            rank -> {
              for (int i = next.getAndIncrement(); i < SEARCHES; i = next.getAndIncrement()) {
                Search search = searches.get(i % searches.size());
                long sent = System.nanoTime();
                App.Answer answer = ring.app(rank).post("/search", search.json());
                nanos[i] = System.nanoTime() - sent;
                search.check(answer);
              }
            }));
    double seconds = (System.nanoTime() - start) / 1e9;
    Arrays.sort(nanos);
    System.out.printf(
        "%d searches by %d clients: %.0f a second, median %.1f ms, p99 %.1f ms%n",
        SEARCHES,
        CLIENTS,
        SEARCHES / seconds,
        nanos[SEARCHES / 2] / 1e6,
        nanos[SEARCHES * 99 / 100] / 1e6);
  }

  private void searchAcrossAKill() throws Exception {
    AtomicBoolean done = new AtomicBoolean();
    AtomicInteger next = new AtomicInteger();
    AtomicIntegerArray answered = new AtomicIntegerArray(3);
    AtomicIntegerArray refused = new AtomicIntegerArray(3);
    LongAccumulator slowestRefusal = new LongAccumulator(Math::max, 0);
    List<Future<?>> clients =
        startClients(
            rank -> {
              while (!done.get()) {
                Search search = Searches.ALL.get(next.getAndIncrement() % Searches.ALL.size());
                long sent = System.nanoTime();
                if (tryToSearch(rank, search)) {
                  answered.incrementAndGet(rank);
                } else {
                  slowestRefusal.accumulate(rank == VICTIM ? 0 : System.nanoTime() - sent);
                  refused.incrementAndGet(rank);
                  Thread.sleep(250);
                }
              }
            });

    awaitMore(answered, clients);
    ring.kill(VICTIM);
    awaitMore(refused, clients);
    ring.start(VICTIM);
    ring.awaitTrained();
    awaitMore(answered, clients);
    done.set(true);
    join(clients);

    Duration slowest = Duration.ofNanos(slowestRefusal.get());
    System.out.printf("with a rank killed, the slowest 503 took %d ms%n", slowest.toMillis());
    assertThat(slowest).as("far less than the invocation's 10 s").isLessThan(Duration.ofSeconds(5));
  }

  /** False for a 503, and for the killed rank's silence. */
  private boolean tryToSearch(int rank, Search search) throws Exception {
    try {
      App.Answer answer = ring.app(rank).post("/search", search.json());
      if (answer.status() != 503) {
        search.check(answer);
      }
      return answer.status() != 503;
    } catch (IOException e) {
      if (rank != VICTIM) {
        throw e;
      }
      return false;
    }
  }

  private static void awaitMore(AtomicIntegerArray counts, List<Future<?>> clients)
      throws Exception {
    for (int rank = 0; rank < 3; rank++) {
      int watched = rank;
      int goal = counts.get(rank) + 20;
      await()
          .atMost(App.PATIENCE)
          .until(() -> counts.get(watched) >= goal || clients.stream().anyMatch(Future::isDone));
    }
    join(clients.stream().filter(Future::isDone).toList());
  }

  private List<Future<?>> startClients(Client client) {
    return IntStream.range(0, CLIENTS)
        .<Future<?>>mapToObj(
            index ->
                threads.submit(
                    () -> {
                      client.run(index % 3);
                      return null;
                    }))
        .toList();
  }

  private static void join(List<Future<?>> clients) throws Exception {
    for (Future<?> client : clients) {
      client.get();
    }
  }
}
