package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.net.FormingWait;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/** Work that may block for long. It runs on a pool, so that forming can give up on it. */
final class Errand<T> implements Closeable {
  private final CompletableFuture<T> result = new CompletableFuture<>();
  private final Future<?> running;
  private final Consumer<T> discard;
  private boolean taken;

  /**
   * Starts the work, whose end wakes {@code waiting}. {@code discard} gets a result that nobody
   * takes.
   */
  Errand(ExecutorService pool, FormingWait waiting, Callable<T> work, Consumer<T> discard) {
    this.discard = discard;
    running =
        pool.submit(
            () -> {
              try {
                result.complete(work.call());
              } catch (Throwable thrown) {
                result.completeExceptionally(thrown);
              }
              waiting.wake();
            });
  }

  boolean isDone() {
    return result.isDone();
  }

  boolean hasFailed() {
    return result.isCompletedExceptionally();
  }

  /** Once it is done: its result, or what it threw. */
  T take() throws IOException {
    taken = true;
    try {
      return result.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof IOException failure) {
        throw failure;
      } else if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException failure ? failure : e;
    }
  }

  /** Interrupts the work, and does not wait for it. */
  @Override
  public void close() {
    running.cancel(true);
    if (!taken) {
      var unused = result.thenAccept(discard);
    }
  }
}
