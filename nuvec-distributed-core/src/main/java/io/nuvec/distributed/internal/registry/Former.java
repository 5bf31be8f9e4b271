package io.nuvec.distributed.internal.registry;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.internal.group.FormedGroup;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Forms and closes a cache's groups on one thread of its own.
 *
 * <p>One thread means that an old group has given up its ports before the next asks for them. Its
 * own thread means that callers share an attempt and its outcome, and that cancelling never
 * interrupts a thread of the application.
 */
final class Former {
  /** Enough for a cancelled attempt to close its sockets; one stuck in a name look-up is left. */
  private static final long UNWIND_MILLIS = 500;

  private final Object lock;
  private final ThreadPoolExecutor worker = Threads.serial("nuvec-forming");
  private final Map<Backend, Attempt> attempts = new EnumMap<>(Backend.class);

  /** Shares the cache's lock, so that an attempt ends and its group is cached in one step. */
  Former(Object lock) {
    this.lock = lock;
  }

  /**
   * Joins the backend's attempt in progress, or starts one. The caller holds the lock, and must
   * {@link Attempt#await} after releasing it.
   *
   * @param install takes the new group under the lock, unless the attempt was cancelled
   */
  Attempt join(Backend backend, Supplier<FormedGroup> form, Consumer<FormedGroup> install) {
    Attempt attempt = attempts.get(backend);
    if (attempt == null) {
      attempt = new Attempt(backend, form, install);
      worker.execute(attempt.task);
      attempts.put(backend, attempt);
    }
    attempt.waiters++;
    return attempt;
  }

  /** Runs a task before any attempt that starts later. The caller holds the lock. */
  void execute(Runnable task) {
    worker.execute(task);
  }

  /** Cancels every attempt and accepts no more. The caller holds the lock. */
  void shutDown() {
    List.copyOf(attempts.values()).forEach(Attempt::cancel);
    worker.shutdown();
  }

  /** Waits briefly for what was cancelled to free its ports. */
  void awaitUnwound() {
    try {
      worker.awaitTermination(UNWIND_MILLIS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** One try at forming a backend's group. */
  final class Attempt {
    private final Backend backend;
    private final FutureTask<?> task;
    private final CompletableFuture<FormedGroup> outcome = new CompletableFuture<>();
    private int waiters;

    private Attempt(Backend backend, Supplier<FormedGroup> form, Consumer<FormedGroup> install) {
      this.backend = backend;
      task = new FutureTask<>(() -> run(form, install), null);
    }

    /** The group. An interrupt ends the wait, and the attempt too if nobody else waits. */
    FormedGroup await() {
      try {
        return outcome.get();
      } catch (ExecutionException e) {
        throw e.getCause() instanceof DistributedException failure
            ? failure
            : new DistributedException("forming the group failed: " + e.getCause(), e.getCause());
      } catch (InterruptedException e) {
        synchronized (lock) {
          if (--waiters == 0) {
            cancel();
          }
        }
        Thread.currentThread().interrupt();
        throw new GroupClosedException("interrupted while the group was forming", e);
      }
    }

    private void run(Supplier<FormedGroup> form, Consumer<FormedGroup> install) {
      try {
        FormedGroup group = form.get();
        synchronized (lock) {
          if (attempts.remove(backend, this)) {
            install.accept(group);
            outcome.complete(group);
            return;
          }
        }
        // Cancelled too late to stop it. The interrupt would cut the goodbye short.
        Thread.interrupted();
        group.close();
      } catch (RuntimeException | Error e) {
        synchronized (lock) {
          attempts.remove(backend, this);
        }
        outcome.completeExceptionally(e);
      }
    }

    private void cancel() {
      if (attempts.remove(backend, this)) {
        task.cancel(true);
        outcome.completeExceptionally(
            new GroupClosedException("the group was closed while it was forming"));
      }
    }
  }
}
