package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.group.Communicator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The state of a registry's default group, from one generation to the next. It only records: the
 * {@link FormingLoop} acts.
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
 * <p>Its monitor is the one lock of a registry, and is notified of every change. Nothing blocks
 * under it, and reading the state does not take it.
 */
final class Lifecycle {
  private static final Logger log = LoggerFactory.getLogger(Lifecycle.class);

  private final List<GroupObserver> observers = new ArrayList<>();
  private volatile State state = new State(Phase.FORMING, null, null, null);
  private long failures;

  State state() {
    return state;
  }

  boolean isClosed() {
    return state.phase == Phase.CLOSED;
  }

  synchronized long failures() {
    return failures;
  }

  /** Adds an observer, and brings it up to date. */
  synchronized void observe(GroupObserver observer) {
    observers.add(observer);
    State now = state;
    if (now.latest != null) {
      observer.formed(now.latest);
      if (now.failure != null) {
        observer.failed(now.latest, now.failure);
      }
    }
    if (isClosed()) {
      observer.closed();
    }
  }

  /** Makes this group the current generation. */
  synchronized void formed(Communicator group) {
    group.whenDown(this::refresh);
    refresh();
    enter(new State(Phase.UP, group, null, null), observer -> observer.formed(group));
    refresh();
  }

  /** Leaves {@code UP} if the current generation has gone down. */
  synchronized void refresh() {
    Communicator group = state.live();
    if (group == null || group.isUp()) {
      return;
    }
    if (group.isSuperseded()) {
      enter(new State(Phase.FORMING, group, null, null), observer -> {});
    } else {
      DistributedException cause = group.health().cause().orElseThrow();
      State down = new State(Phase.DOWN, group, cause, null);
      Consumer<GroupObserver> news = observer -> observer.failed(group, cause);
      // Counted after all that allocates, as a refresh that runs out of memory is repeated.
      failures++;
      enter(down, news);
    }
  }

  synchronized void formingFailed(DistributedException cause) {
    if (state.phase == Phase.FORMING || state.phase == Phase.DOWN) {
      enter(new State(Phase.DOWN, state.latest, state.failure, cause), observer -> {});
    }
  }

  synchronized void close() {
    if (!isClosed()) {
      enter(new State(Phase.CLOSED, state.latest, state.failure, null), GroupObserver::closed);
    }
  }

  /** The current generation, once one is up. */
  Communicator awaitUp(Duration wait) {
    long limit = TimeUnit.NANOSECONDS.convert(wait);
    long started = System.nanoTime();
    try {
      while (true) {
        State seen = state;
        Communicator group = seen.live();
        // The state follows a failure a moment later, so ask the group too.
        if (group != null && group.isUp()) {
          return group;
        }
        long waited = System.nanoTime() - started;
        if (seen.phase == Phase.CLOSED
            || waited >= limit
            || !seen.replaced.await(limit - waited, TimeUnit.NANOSECONDS)) {
          throw seen.refusal();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new GroupClosedException("interrupted while waiting for the group", e);
    }
  }

  private void enter(State next, Consumer<GroupObserver> news) {
    State previous = state;
    state = next;
    previous.replaced.countDown();
    notifyAll();
    for (GroupObserver observer : observers) {
      try {
        news.accept(observer);
      } catch (RuntimeException e) {
        // Such as a meter filter of the application's. The others must still be told.
        log.error("An observer of the group failed", e);
      }
    }
  }

  enum Phase {
    FORMING,
    UP,
    DOWN,
    CLOSED
  }

  /**
   * One state, and what it means to a caller.
   *
   * @param latest the newest generation, up or not; null before the first
   * @param failure why that generation failed, if it has
   * @param formingFailure why the last attempt to form the next generation failed, if it has
   * @param replaced opens with the next state. On a monitor, a virtual thread would pin its
   *     carrier.
   */
  record State(
      Phase phase,
      @Nullable Communicator latest,
      @Nullable DistributedException failure,
      @Nullable DistributedException formingFailure,
      CountDownLatch replaced) {
    State(
        Phase phase,
        @Nullable Communicator latest,
        @Nullable DistributedException failure,
        @Nullable DistributedException formingFailure) {
      this(phase, latest, failure, formingFailure, new CountDownLatch(1));
    }

    /** Whether the last generation was superseded, and no attempt to form the next has failed. */
    boolean isChanging() {
      return phase == Phase.FORMING && latest != null;
    }

    /** The newest generation, unless it is known to be down. */
    @Nullable Communicator live() {
      return phase == Phase.UP ? latest : null;
    }

    GroupHealth health() {
      if (latest == null) {
        return GroupHealth.down(refusal());
      }
      GroupHealth health = latest.health();
      if (phase == Phase.CLOSED) {
        return GroupHealth.down(refusal()).withDetails(health.details());
      }
      if (formingFailure == null) {
        return health;
      }
      Map<String, String> details = new LinkedHashMap<>(health.details());
      details.put("forming", String.valueOf(formingFailure.getMessage()));
      return health.withDetails(details);
    }

    /** Why no call can be served now. */
    DistributedException refusal() {
      if (phase == Phase.CLOSED) {
        return new GroupClosedException("the group is closed");
      }
      DistributedException cause =
          latest == null ? formingFailure : latest.health().cause().orElse(null);
      String summary = latest == null ? "the group has not formed yet" : "the group is down";
      return new GroupUnavailableException(
          cause == null ? summary : summary + ": " + cause.getMessage(), cause);
    }
  }
}
