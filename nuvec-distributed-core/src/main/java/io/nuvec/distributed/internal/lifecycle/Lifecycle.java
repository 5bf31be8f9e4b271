package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.LifecycleState.Phase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The state machine of a registry's default group, from one generation to the next.
 *
 * <pre>
 * From                 Event                              To
 * FORMING, UP, DOWN    a generation has formed            UP
 * UP                   it is superseded by a new roster   FORMING
 * UP                   it goes down for any other reason  DOWN
 * FORMING              an attempt to form has failed      DOWN
 * any                  the registry is closed             CLOSED
 * </pre>
 *
 * <p>It starts in {@code FORMING}, and only records: {@link GroupCache} forms groups, and {@link
 * RejoinLoop} decides when. Reading the state takes no lock.
 */
public final class Lifecycle {
  private static final Logger log = LoggerFactory.getLogger(Lifecycle.class);

  // Not a monitor, on which a virtual thread in current(wait) would pin its carrier.
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private final List<GroupObserver> observers = new ArrayList<>();
  private final AtomicLong failures = new AtomicLong();

  private volatile LifecycleState state = LifecycleState.INITIAL;

  Lifecycle() {}

  public LifecycleState state() {
    return state;
  }

  /**
   * How many generations have failed. One that was superseded, or closed with the rest, has not.
   */
  public long failures() {
    return failures.get();
  }

  /** Adds an observer, and brings it up to date. */
  public void observe(GroupObserver observer) {
    locked(
        () -> {
          observers.add(observer);
          Communicator group = state.latest();
          DistributedException failure = state.failure();
          if (group != null) {
            observer.formed(group);
            if (failure != null) {
              observer.failed(group, failure);
            }
          }
          if (state.phase() == Phase.CLOSED) {
            observer.closed();
          }
        });
  }

  /** Makes this group the current generation. */
  void formed(Communicator group) {
    // Before anyone can have the group, so that the state follows whatever they do to it.
    group.whenDown(this::refresh);
    locked(
        () -> {
          if (state.phase() != Phase.CLOSED) {
            refresh();
            enter(LifecycleState.up(group), observer -> observer.formed(group));
            refresh();
          }
        });
  }

  /** Leaves {@code UP} if the current generation has gone down. */
  public void refresh() {
    locked(
        () -> {
          Communicator group = state.live();
          if (group != null) {
            group.health().cause().ifPresent(cause -> wentDown(group, cause));
          }
        });
  }

  void formingFailed(DistributedException failure) {
    locked(
        () -> {
          if (state.phase() == Phase.FORMING || state.phase() == Phase.DOWN) {
            enter(state.formingFailed(failure), observer -> {});
          }
        });
  }

  void close() {
    locked(
        () -> {
          if (state.phase() != Phase.CLOSED) {
            enter(state.closed(), GroupObserver::closed);
          }
        });
  }

  /** The current generation, once one is up. */
  Communicator awaitUp(Duration wait) {
    try {
      long left = TimeUnit.NANOSECONDS.convert(wait);
      while (true) {
        LifecycleState seen = state;
        Communicator group = seen.live();
        // Word of a failure follows the failure itself, so ask the group too.
        if (group != null && group.health().isUp()) {
          return group;
        }
        if (seen.phase() == Phase.CLOSED || left <= 0) {
          throw seen.refusal();
        }
        left = awaitChangeFrom(seen, left);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new GroupClosedException("interrupted while waiting for the group", e);
    }
  }

  /** Sleeps until the state is no longer this one, and returns what is left of the time. */
  @SuppressWarnings("ReferenceEquality") // Each transition makes a new state.
  long awaitChangeFrom(LifecycleState seen, long nanos) throws InterruptedException {
    lock.lock();
    try {
      long left = nanos;
      while (state == seen && left > 0) {
        left = changed.awaitNanos(left);
      }
      return left;
    } finally {
      lock.unlock();
    }
  }

  private void wentDown(Communicator group, DistributedException cause) {
    if (group.isSuperseded()) {
      enter(state.superseded(), observer -> {});
    } else {
      LifecycleState down = state.failed(cause);
      Consumer<GroupObserver> news = observer -> observer.failed(group, cause);
      // Counted after all that allocates, as a refresh that runs out of memory is repeated.
      failures.incrementAndGet();
      enter(down, news);
    }
  }

  private void enter(LifecycleState next, Consumer<GroupObserver> news) {
    state = next;
    changed.signalAll();
    for (GroupObserver observer : observers) {
      try {
        news.accept(observer);
      } catch (RuntimeException | Error e) {
        // Such as a meter filter of the application's. The others must still be told.
        log.error("An observer of the group failed", e);
      }
    }
  }

  private void locked(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }
}
