package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.internal.control.Threads;
import io.nuvec.distributed.internal.node.Failure;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Completes the futures of submitted work. Their callbacks may call the group or wait for a later
 * future, so none runs on the worker, and none holds up another.
 */
final class Completions {
  private static final long PAUSE_NANOS = 20_000;

  private final int rank;
  private @Nullable ExecutorService threads;
  private Future<?> last = CompletableFuture.completedFuture(true);

  Completions(int rank) {
    this.rank = rank;
  }

  /** For work that has run. Its future is done only after that of the work before it. */
  void complete(Submission submission, @Nullable Throwable thrown) {
    Future<?> previous = replaceLast(submission);
    execute(
        () -> {
          awaitDone(previous);
          submission.settle(thrown);
        });
  }

  /**
   * For work that will never run. Its futures are done only after {@code wait} has returned, and
   * one by one, so that a long queue does not need a thread for each.
   */
  void abandon(List<Submission> queued, Failure cause, Runnable wait) {
    execute(
        () -> {
          wait.run();
          for (Submission submission : queued) {
            execute(() -> submission.settle(cause.toException()));
            awaitDone(submission);
          }
          close();
        });
  }

  /** Lets each thread end once it is idle. */
  synchronized void close() {
    if (threads != null) {
      threads.shutdown();
      threads = null;
    }
  }

  /** A future is done before its callbacks start, so this never waits for one. */
  private static void awaitDone(Future<?> future) {
    while (!future.isDone()) {
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }

  private synchronized Future<?> replaceLast(Submission submission) {
    Future<?> previous = last;
    last = submission;
    return previous;
  }

  private void execute(Runnable completion) {
    try {
      handOver(completion);
    } catch (OutOfMemoryError e) {
      // With no thread to be had, the wrong thread is better than a future that never completes.
      completion.run();
    }
  }

  private synchronized void handOver(Runnable completion) {
    if (threads == null) {
      threads = Executors.newCachedThreadPool(task -> Threads.create("nuvec-future-" + rank, task));
    }
    threads.execute(completion);
  }
}
