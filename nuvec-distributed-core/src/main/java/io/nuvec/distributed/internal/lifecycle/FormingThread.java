package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.PersistentLoop;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one thread on which a cache's groups are formed, and released once they are down.
 *
 * <p>One thread means that an old group has given up its ports before the next asks for them. Its
 * own thread means that callers share an attempt and its outcome, and that cancelling never
 * interrupts a thread of the application.
 */
final class FormingThread {
  /** Enough for a cancelled attempt to close its sockets; one stuck in a name look-up is left. */
  private static final Duration UNWIND_LIMIT = Duration.ofMillis(500);

  private final Object lock;
  private final SerialExecutor executor = new SerialExecutor("nuvec-forming");
  private final Map<Backend, Attempt> attempts = new EnumMap<>(Backend.class);

  /** Shares the cache's lock, so that an attempt ends and its group is cached in one step. */
  FormingThread(Object lock) {
    this.lock = lock;
  }

  /**
   * Joins the backend's attempt in progress, or starts one. The caller holds the lock, and must
   * {@link Attempt#await} after releasing it.
   *
   * @param install takes the new group under the lock, unless the attempt was cancelled
   */
  Attempt join(Backend backend, Supplier<Communicator> form, Consumer<Communicator> install) {
    Attempt attempt = attempts.get(backend);
    if (attempt == null) {
      attempt = new Attempt(backend, form, install);
      executor.execute(attempt::run);
      attempts.put(backend, attempt);
    }
    attempt.waiters++;
    return attempt;
  }

  /** Releases a group before any attempt that starts later. */
  void release(Communicator group, Runnable afterwards) {
    executor.execute(
        () -> {
          releaseNow(group);
          afterwards.run();
        });
  }

  /** The caller holds the lock. */
  void cancelAttempts() {
    List.copyOf(attempts.values()).forEach(Attempt::cancel);
  }

  /** Waits briefly for what was cancelled to free its ports. */
  void awaitUnwound() {
    executor.awaitIdle(UNWIND_LIMIT);
  }

  /** A group left open would keep its ports, and its peers would wait for its calls. */
  private static void releaseNow(Communicator group) {
    while (true) {
      try {
        group.evict();
        return;
      } catch (OutOfMemoryError e) {
        try {
          Thread.sleep(PersistentLoop.RESTART_PAUSE_MILLIS);
        } catch (InterruptedException ignored) {
          // Only an attempt is cancelled by an interrupt, and this one has ended.
        }
      }
    }
  }

  /** One try at forming a backend's group. Ending it allocates nothing, so no waiter is left. */
  final class Attempt {
    private final Backend backend;
    private final Supplier<Communicator> form;
    private final Consumer<Communicator> install;
    private final CountDownLatch ended = new CountDownLatch(1);

    // Written under the lock, and not after the end.
    private int waiters;
    private @Nullable Thread runner;
    private @Nullable Communicator installed;
    private @Nullable Throwable failure;

    private Attempt(Backend backend, Supplier<Communicator> form, Consumer<Communicator> install) {
      this.backend = backend;
      this.form = form;
      this.install = install;
    }

    /** The group. An interrupt ends the wait, and the attempt too if nobody else waits. */
    Communicator await() {
      try {
        ended.await();
      } catch (InterruptedException e) {
        synchronized (lock) {
          if (--waiters == 0) {
            cancel();
          }
        }
        Thread.currentThread().interrupt();
        throw new GroupClosedException("interrupted while the group was forming", e);
      }
      if (failure != null) {
        DistributedException thrown = asFormingFailure(failure);
        // The forming thread's frames do not show who asked, and Java's source launcher, which cuts
        // its own frames off a trace, would fail on them and hide the error.
        thrown.fillInStackTrace();
        throw thrown;
      }
      return Objects.requireNonNull(installed);
    }

    private void run() {
      synchronized (lock) {
        if (hasEnded()) {
          return;
        }
        runner = Thread.currentThread();
      }
      Communicator group = null;
      try {
        group = form.get();
        synchronized (lock) {
          if (!hasEnded()) {
            install.accept(group);
            installed = group;
            end(null);
            return;
          }
        }
      } catch (Throwable e) {
        synchronized (lock) {
          end(e);
        }
      }
      if (group != null) {
        // Nobody will use it. The interrupt of a late cancel would cut its goodbye short.
        Thread.interrupted();
        releaseNow(group);
      }
    }

    private void cancel() {
      if (end(new GroupClosedException("the group was closed while it was forming"))
          && runner != null) {
        runner.interrupt();
      }
    }

    /** False if it had ended already. */
    private boolean end(@Nullable Throwable cause) {
      if (hasEnded()) {
        return false;
      }
      failure = cause;
      attempts.remove(backend);
      ended.countDown();
      return true;
    }

    private boolean hasEnded() {
      return ended.getCount() == 0;
    }
  }

  static DistributedException asFormingFailure(Throwable thrown) {
    return thrown instanceof DistributedException failure
        ? failure
        : new DistributedException("forming the group failed: " + thrown, thrown);
  }
}
