package io.nuvec.sample;

import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.support.Ranks;
import io.nuvec.sample.Searches.Search;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.stream.IntStream;

/**
 * Clients that search on every rank until they are closed, and check every answer. A 503 is no
 * failure, and nor is the silence of a rank that the test has stopped.
 */
final class Clients implements AutoCloseable {
  private final Ring ring;
  private final AtomicInteger next = new AtomicInteger();
  private final AtomicIntegerArray answered;
  private final AtomicIntegerArray refused;
  private final LongAccumulator slowestRefusal = new LongAccumulator(Math::max, 0);
  private final List<? extends Future<?>> running;
  private volatile int stoppedRank = -1;
  private volatile boolean closed;

  Clients(Ring ring, int ranks, int count) {
    this.ring = ring;
    answered = new AtomicIntegerArray(ranks);
    refused = new AtomicIntegerArray(ranks);
    running =
        IntStream.range(0, count)
            .mapToObj(client -> Ranks.start(() -> searchUntilClosed(client % ranks)))
            .toList();
  }

  void expectOutageOf(int rank) {
    stoppedRank = rank;
  }

  void awaitAnswersFromEveryRank() throws Exception {
    awaitMore(answered);
  }

  void awaitRefusalsFromEveryRank() throws Exception {
    awaitMore(refused);
  }

  /** Among the ranks that kept running. */
  Duration slowestRefusal() {
    return Duration.ofNanos(slowestRefusal.get());
  }

  @Override
  public void close() throws ExecutionException, InterruptedException {
    closed = true;
    join(running);
  }

  private Void searchUntilClosed(int rank) throws Exception {
    while (!closed) {
      Search search = Searches.ALL.get(next.getAndIncrement() % Searches.ALL.size());
      long sent = System.nanoTime();
      if (tryToSearch(rank, search)) {
        answered.incrementAndGet(rank);
      } else {
        slowestRefusal.accumulate(rank == stoppedRank ? 0 : System.nanoTime() - sent);
        refused.incrementAndGet(rank);
        Thread.sleep(250);
      }
    }
    return null;
  }

  private boolean tryToSearch(int rank, Search search) throws Exception {
    try {
      App.Answer answer = ring.app(rank).post("/search", search.json());
      if (answer.status() != 503) {
        search.check(answer);
      }
      return answer.status() != 503;
    } catch (IOException e) {
      if (rank != stoppedRank) {
        throw e;
      }
      return false;
    }
  }

  private void awaitMore(AtomicIntegerArray counts) throws Exception {
    for (int rank = 0; rank < counts.length(); rank++) {
      int watched = rank;
      int goal = counts.get(rank) + 20;
      await()
          .atMost(App.PATIENCE)
          .until(() -> counts.get(watched) >= goal || running.stream().anyMatch(Future::isDone));
    }
    join(running.stream().filter(Future::isDone).toList());
  }

  private static void join(List<? extends Future<?>> clients)
      throws ExecutionException, InterruptedException {
    for (Future<?> client : clients) {
      client.get();
    }
  }
}
