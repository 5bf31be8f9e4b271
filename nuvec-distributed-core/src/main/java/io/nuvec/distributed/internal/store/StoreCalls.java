package io.nuvec.distributed.internal.store;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Runs each call to one store on a thread of its own, and waits a bounded time for it. A mount or a
 * driver that hangs cannot hang the caller, and no transaction of the caller's reaches the store.
 */
public final class StoreCalls {
  /** How long a store has to answer. */
  public static final Duration LIMIT = Duration.ofSeconds(10);

  static final int MAX_OVERDUE = 16;

  /** A thread ends with its call, so there is nothing to shut down. */
  private static final ExecutorService THREADS =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          0,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          StoreCalls::newThread);

  private final String store;
  private final Duration limit;
  private final Set<Future<?>> overdue = ConcurrentHashMap.newKeySet();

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
    overdue.removeIf(Future::isDone);
    if (overdue.size() >= MAX_OVERDUE) {
      throw new IOException(store + " has not answered the last " + MAX_OVERDUE + " calls");
    }
    Future<T> call = THREADS.submit(work);
    try {
      return call.get(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      throw new IOException(store + ": " + describe(e.getCause()), e.getCause());
    } catch (TimeoutException e) {
      // It is not interrupted, which would close the files of an embedded database.
      overdue.add(call);
      throw new IOException(store + " did not answer within " + limit.toSeconds() + " s", e);
    } catch (InterruptedException e) {
      overdue.add(call);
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

  private static Thread newThread(Runnable work) {
    Thread thread = new Thread(null, work, "nuvec-store", 0, /* inheritThreadLocals= */ false);
    thread.setDaemon(true);
    return thread;
  }
}
