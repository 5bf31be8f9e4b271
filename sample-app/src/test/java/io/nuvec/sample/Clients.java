package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.support.Ranks;
import io.nuvec.sample.Searches.Search;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;

/**
 * Clients that search on every rank until they are closed, and check every answer. A rank that the
 * test has stopped may refuse or be silent. The others must wait for it until their time is up.
 */
final class Clients implements AutoCloseable {
  private final Ring ring;
  private final AtomicInteger next = new AtomicInteger();
  private final AtomicIntegerArray answered;
  private final List<? extends Future<?>> running;
  private volatile int stoppedRank = -1;
  private volatile boolean closed;

  Clients(Ring ring, int ranks, int count) {
    this.ring = ring;
    answered = new AtomicIntegerArray(ranks);
    running =
        IntStream.range(0, count)
            .mapToObj(client -> Ranks.start(() -> searchUntilClosed(client % ranks)))
            .toList();
  }

  void expectOutageOf(int rank) {
    stoppedRank = rank;
  }

  void awaitAnswersFromEveryRank() throws Exception {
    for (int rank = 0; rank < answered.length(); rank++) {
      int watched = rank;
      int goal = answered.get(rank) + 20;
      await()
          .atMost(App.PATIENCE)
          .until(() -> answered.get(watched) >= goal || running.stream().anyMatch(Future::isDone));
    }
    join(running.stream().filter(Future::isDone).toList());
  }

  @Override
  public void close() throws ExecutionException, InterruptedException {
    closed = true;
    join(running);
  }

  private Void searchUntilClosed(int rank) throws Exception {
    while (!closed) {
      Search search = Searches.ALL.get(next.getAndIncrement() % Searches.ALL.size());
      if (tryToSearch(rank, search)) {
        answered.incrementAndGet(rank);
      } else {
        Thread.sleep(250);
      }
    }
    return null;
  }

  private boolean tryToSearch(int rank, Search search) throws Exception {
    try {
      App.Answer answer = ring.app(rank).post("/search", search.json());
      if (answer.status() == 503) {
        if (rank != stoppedRank) {
          assertThat(answer.body().get("detail").asString())
              .containsPattern("no answer from .* within 10 s");
        }
        return false;
      }
      search.check(answer);
      return true;
    } catch (IOException e) {
      if (rank != stoppedRank) {
        throw e;
      }
      return false;
    }
  }

  private static void join(List<? extends Future<?>> clients)
      throws ExecutionException, InterruptedException {
    for (Future<?> client : clients) {
      client.get();
    }
  }
}
