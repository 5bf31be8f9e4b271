package io.nuvec.distributed.internal.store;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Runs each call to one store on a thread of its own, and waits a bounded time for it. A mount or a
 * driver that hangs cannot hang the caller, and no transaction of the caller's reaches the store.
 */
public final class StoreCalls {
  /** How long a store has to answer. */
  public static final Duration LIMIT = Duration.ofSeconds(10);

  static final int MAX_OVERDUE = 16;

  private final String store;
  private final Duration limit;
  private final AtomicInteger overdue = new AtomicInteger();

  /** Takes the words that name the store in errors. */
  public StoreCalls(String store) {
    this(store, LIMIT);
  }

  StoreCalls(String store, Duration limit) {
    this.store = store;
    this.limit = limit;
  }

  /** Returns the call's result. Whatever goes wrong is an exception that names the store. */
  public <T> T run(Callable<T> work) throws IOException {
    if (overdue.get() >= MAX_OVERDUE) {
      throw new IOException(store + " has not answered the last " + MAX_OVERDUE + " calls");
    }
    Call<T> call = new Call<>(work);
    Thread thread = new Thread(null, call, "nuvec-store", 0, false);
    thread.setDaemon(true);
    thread.start();
    try {
      return call.get(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      throw new IOException(store + ": " + describe(e.getCause()), e.getCause());
    } catch (TimeoutException e) {
      // It is not interrupted, which would close the files of an embedded database.
      call.abandon();
      throw new IOException(store + " did not answer within " + limit.toSeconds() + " s", e);
    } catch (InterruptedException e) {
      call.abandon();
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for " + store);
    }
  }

  /** The message of an {@code AccessDeniedException}, for one, is a bare path without its type. */
  private static String describe(@Nullable Throwable failure) {
    return failure != null && failure.getClass() == IOException.class
        ? String.valueOf(failure.getMessage())
        : String.valueOf(failure);
  }

  private final class Call<T> extends FutureTask<T> {
    private boolean abandoned;

    Call(Callable<T> work) {
      super(work);
    }

    synchronized void abandon() {
      if (!isDone()) {
        abandoned = true;
        overdue.incrementAndGet();
      }
    }

    @Override
    protected synchronized void done() {
      if (abandoned) {
        overdue.decrementAndGet();
      }
    }
  }
}
