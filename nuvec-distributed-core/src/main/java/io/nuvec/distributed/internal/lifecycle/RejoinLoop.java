package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.lifecycle.LifecycleState.Phase;
import io.nuvec.distributed.internal.util.PersistentLoop;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Forms the next generation whenever the {@link Lifecycle} needs one, until it is closed. */
final class RejoinLoop implements Runnable {
  private static final Logger log = LoggerFactory.getLogger(RejoinLoop.class);
  private static final long LEAST_SPACING = Duration.ofMillis(50).toNanos();
  private static final long MOST_SPACING = Duration.ofSeconds(1).toNanos();
  private static final long REPEAT_WARNING_AFTER = Duration.ofMinutes(1).toNanos();

  /**
   * Word that a generation is down is lost if the heap is full just then, so the loop looks too.
   */
  private static final long REFRESH_INTERVAL = Duration.ofSeconds(1).toNanos();

  private final GroupCache cache;
  private final Lifecycle lifecycle;
  private final boolean afterFailures;

  private long spacing = LEAST_SPACING;
  private long nextAttemptAt = System.nanoTime();
  private @Nullable Class<?> warnedOf;
  private long warnedAt;

  /** Without {@code afterFailures}, a generation that has failed is not replaced. */
  RejoinLoop(GroupCache cache, boolean afterFailures) {
    this.cache = cache;
    this.lifecycle = cache.lifecycle();
    this.afterFailures = afterFailures;
  }

  @Override
  public void run() {
    try {
      PersistentLoop.runToCompletion(this::formUntilClosed);
    } catch (InterruptedException e) {
      log.warn("The group will not form again: its thread was interrupted");
    }
  }

  private void formUntilClosed() throws InterruptedException {
    for (var state = lifecycle.state(); state.phase() != Phase.CLOSED; state = lifecycle.state()) {
      long untilDue = nextAttemptAt - System.nanoTime();
      if (state.phase() == Phase.UP || (state.failure() != null && !afterFailures)) {
        lifecycle.awaitChangeFrom(state, REFRESH_INTERVAL);
        lifecycle.refresh();
      } else if (untilDue > 0) {
        lifecycle.awaitChangeFrom(state, untilDue);
      } else {
        attempt();
      }
    }
  }

  /**
   * Attempts are spaced from start to start. One that waited for a peer has used up its spacing, so
   * this rank is listening again at once. An error that an early repeat would meet too widens it.
   */
  private void attempt() {
    long started = System.nanoTime();
    try {
      cache.initAgain();
      warnedOf = null;
      spacing = LEAST_SPACING;
    } catch (RuntimeException | Error e) {
      boolean peerIsMissing = e instanceof GroupUnavailableException;
      spacing = peerIsMissing ? LEAST_SPACING : Math.min(2 * spacing, MOST_SPACING);
      report(FormingThread.asFormingFailure(e));
    }
    nextAttemptAt = started + spacing;
  }

  private void report(DistributedException failure) {
    if (lifecycle.state().phase() == Phase.CLOSED) {
      return;
    }
    lifecycle.formingFailed(failure);
    long now = System.nanoTime();
    if (!failure.getClass().equals(warnedOf) || now - warnedAt >= REPEAT_WARNING_AFTER) {
      warnedOf = failure.getClass();
      warnedAt = now;
      log.warn("No group yet, and still trying: {}", failure.getMessage());
    }
    log.debug("Forming failed", failure);
  }
}
