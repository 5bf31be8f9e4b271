package io.nuvec.sample;

import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.sample.Searches.Search;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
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
    Prerequisites.requireFullRun();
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
    try (Clients clients = new Clients(ring, 3, CLIENTS)) {
      clients.awaitAnswersFromEveryRank();
      clients.expectOutageOf(VICTIM);
      ring.kill(VICTIM);
      Ring.awaitStatus(ring.app(0), 503);
      ring.start(VICTIM);
      ring.awaitTrained();
      clients.awaitAnswersFromEveryRank();
    }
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
