package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.PersistentLoop;
import io.nuvec.distributed.internal.util.Threads;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The loop that forms a registry's generations, when a caller asks or the last one is down.
 *
 * <p>It has one thread, so an old generation has freed its ports before the next asks for them. The
 * thread is its own, so callers share an attempt, and cancelling never interrupts the application.
 * Any step can be repeated, which is all that it takes to survive a full heap.
 */
final class FormingLoop {
  private static final Logger log = LoggerFactory.getLogger(FormingLoop.class);
  private static final long LEAST_SPACING = Duration.ofMillis(50).toNanos();
  private static final long MOST_SPACING = Duration.ofSeconds(1).toNanos();
  private static final long REPEAT_WARNING_AFTER = Duration.ofMinutes(1).toNanos();

  /** A full heap can lose the notice that a generation is down, so the loop also looks. */
  private static final long REFRESH_INTERVAL = Duration.ofSeconds(1).toNanos();

  /** Enough for a cancelled attempt to close its sockets; one stuck in a name look-up is left. */
  private static final long UNWIND_LIMIT_MILLIS = 500;

  private final Lifecycle lifecycle;
  private final Runnable requestNext;

  // Guarded by the lifecycle.
  private final Deque<Attempt> attempts = new ArrayDeque<>();
  private final Deque<Communicator> toRelease = new ArrayDeque<>();
  private volatile @Nullable Thread thread;
  private boolean following;
  private boolean afterFailures;

  // Only the loop uses these.
  private long spacing = LEAST_SPACING;
  private long requestedAt = System.nanoTime() - LEAST_SPACING;
  private @Nullable Class<?> warnedOf;
  private long warnedAt;

  /** {@code requestNext} asks for the next default group as a caller would, but does not wait. */
  FormingLoop(Lifecycle lifecycle, Runnable requestNext) {
    this.lifecycle = lifecycle;
    this.requestNext = requestNext;
  }

  /** From now on, forms a generation unasked whenever none is up, unless the last one failed. */
  void follow(boolean alsoAfterFailures) {
    synchronized (lifecycle) {
      wake();
      following = true;
      afterFailures = alsoAfterFailures;
    }
  }

  /**
   * Joins the backend's attempt, or queues one.
   *
   * @param install takes the new group under the lock, unless the attempt was cancelled
   */
  Attempt request(Backend backend, Supplier<Communicator> form, Consumer<Communicator> install) {
    synchronized (lifecycle) {
      for (Attempt attempt : attempts) {
        if (attempt.backend == backend) {
          attempt.waiters++;
          return attempt;
        }
      }
      wake();
      attempts.add(new Attempt(backend, form, install));
      return attempts.getLast();
    }
  }

  /** An attempt that has ended with a group which needed no forming. */
  Attempt found(Communicator group) {
    Attempt attempt = new Attempt(Backend.ANY, () -> group, same -> {});
    attempt.installed = group;
    attempt.ended.countDown();
    return attempt;
  }

  boolean isFollowing() {
    synchronized (lifecycle) {
      return following;
    }
  }

  /** Releases a group before any further attempt. */
  void release(Communicator group) {
    synchronized (lifecycle) {
      wake();
      toRelease.add(group);
    }
  }

  /** Closes the lifecycle, cancels every attempt, and returns the groups yet to be released. */
  List<Communicator> stop() {
    synchronized (lifecycle) {
      lifecycle.close();
      List.copyOf(attempts).forEach(Attempt::cancel);
      return List.copyOf(toRelease);
    }
  }

  /** Waits briefly for a cancelled attempt to free its ports. */
  void awaitStopped() {
    Thread running = thread;
    try {
      if (running != null) {
        running.join(UNWIND_LIMIT_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void wake() {
    if (thread == null) {
      Thread started = PersistentLoop.thread("nuvec-forming", this::step, Threads::report);
      started.start();
      thread = started;
    }
    lifecycle.notifyAll();
  }

  /** Does the most urgent thing, and returns false if there will be none until it is asked. */
  private boolean step() {
    Communicator down;
    Attempt attempt;
    synchronized (lifecycle) {
      lifecycle.refresh();
      down = toRelease.peek();
      attempt = attempts.peek();
      if (down == null && attempt == null) {
        if (!following || lifecycle.isClosed()) {
          thread = null;
          return false;
        }
        long pause = wantsNext() ? requestedAt + spacing - System.nanoTime() : REFRESH_INTERVAL;
        if (pause > 0) {
          sleep(pause);
          return true;
        }
      }
    }
    if (down != null) {
      down.evict();
      synchronized (lifecycle) {
        toRelease.remove();
      }
    } else if (attempt != null) {
      attempt.run();
    } else {
      requestNext();
    }
    return true;
  }

  private boolean wantsNext() {
    Lifecycle.State state = lifecycle.state();
    return following && state.live() == null && (state.failure() == null || afterFailures);
  }

  private void sleep(long nanos) {
    try {
      TimeUnit.NANOSECONDS.timedWait(lifecycle, nanos);
    } catch (InterruptedException ignored) {
      // An interrupt only cancels an attempt, and none is running.
    }
  }

  private void requestNext() {
    requestedAt = System.nanoTime();
    try {
      requestNext.run();
    } catch (RuntimeException e) {
      report(e);
    }
  }

  /**
   * Attempts are spaced from start to start, so a rank that has waited for a peer listens again at
   * once. Any other error would meet an early repeat too, and widens the spacing.
   */
  private void report(Throwable thrown) {
    boolean peerIsMissing = thrown instanceof GroupUnavailableException;
    spacing = peerIsMissing ? LEAST_SPACING : Math.min(2 * spacing, MOST_SPACING);
    DistributedException failure = copyOf(thrown);
    synchronized (lifecycle) {
      if (lifecycle.isClosed() || !wantsNext()) {
        return;
      }
      lifecycle.formingFailed(failure);
    }
    long now = System.nanoTime();
    if (!failure.getClass().equals(warnedOf) || now - warnedAt >= REPEAT_WARNING_AFTER) {
      warnedOf = failure.getClass();
      warnedAt = now;
      log.warn("No group yet, and still trying: {}", failure.getMessage());
    }
    log.debug("Forming failed", thrown);
  }

  /** The same failure with this thread's stack trace, so that each waiter's shows who asked. */
  private static DistributedException copyOf(Throwable thrown) {
    String message = String.valueOf(thrown.getMessage());
    Throwable cause = thrown.getCause();
    if (thrown instanceof GroupUnavailableException) {
      return new GroupUnavailableException(message, cause);
    } else if (thrown instanceof DistributedConfigurationException) {
      return new DistributedConfigurationException(message, cause);
    } else if (thrown instanceof GroupClosedException) {
      return new GroupClosedException(message, cause);
    } else if (thrown instanceof PeerFailedException failure) {
      return new PeerFailedException(
          failure.rank(), failure.memberId().orElse(null), message, cause);
    } else if (thrown instanceof CallTimeoutException) {
      return new CallTimeoutException(message, cause);
    } else if (thrown instanceof CallMismatchException) {
      return new CallMismatchException(message, cause);
    } else if (thrown instanceof DistributedException) {
      return new DistributedException(message, cause);
    }
    return new DistributedException("forming the group failed: " + thrown, thrown);
  }

  /** One try at forming a backend's group. Ending it allocates nothing, so no waiter is left. */
  final class Attempt {
    private final Backend backend;
    private final Supplier<Communicator> form;
    private final Consumer<Communicator> install;
    private final CountDownLatch ended = new CountDownLatch(1);

    // Written under the lock, and not after the end.
    private int waiters = 1;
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
        if (!hasEnded()) {
          ended.await();
        }
      } catch (InterruptedException e) {
        withdraw();
        throw interrupted(e);
      }
      return result();
    }

    /** Waits so long at most. The attempt goes on, also after an interrupt. */
    boolean endsWithin(long nanos) {
      try {
        return ended.await(nanos, TimeUnit.NANOSECONDS);
      } catch (InterruptedException e) {
        throw interrupted(e);
      }
    }

    /** The group, once the attempt has ended. */
    Communicator result() {
      if (failure != null) {
        throw copyOf(failure);
      }
      return Objects.requireNonNull(installed);
    }

    /** One caller gives up. The last cancels the attempt, or is given the group that it formed. */
    @Nullable Communicator withdraw() {
      synchronized (lifecycle) {
        if (--waiters > 0) {
          return null;
        }
        cancel();
        return installed;
      }
    }

    private static GroupClosedException interrupted(InterruptedException cause) {
      Thread.currentThread().interrupt();
      return new GroupClosedException("interrupted while the group was forming", cause);
    }

    private void run() {
      synchronized (lifecycle) {
        if (hasEnded()) {
          return;
        }
        runner = Thread.currentThread();
      }
      try {
        deliver(form.get());
        spacing = LEAST_SPACING;
        warnedOf = null;
      } catch (Throwable e) {
        if (end(e)) {
          report(e);
        }
      }
    }

    /** A group that nobody takes is released, or it would keep its ports and its peers waiting. */
    private void deliver(Communicator group) {
      synchronized (lifecycle) {
        toRelease.add(group);
        if (!hasEnded()) {
          install.accept(group);
          toRelease.remove(group);
          installed = group;
          end(null);
        }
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
      synchronized (lifecycle) {
        if (hasEnded()) {
          return false;
        }
        failure = cause;
        attempts.remove(this);
        ended.countDown();
        return true;
      }
    }

    private boolean hasEnded() {
      return ended.getCount() == 0;
    }
  }
}
