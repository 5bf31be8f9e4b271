package io.nuvec.distributed.spring.template;

import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Acts when a listener outlives its deadline. A timer for each invocation would wake a thread each
 * time, so one pending check serves all later deadlines, and moves on when it finds time left.
 */
final class Watchdog implements AutoCloseable {
  private final ScheduledThreadPoolExecutor timer;
  private @Nullable Runnable onOverrun;
  private long deadline;
  private @Nullable ScheduledFuture<?> pendingCheck;
  private long pendingCheckAt;

  Watchdog() {
    CustomizableThreadFactory threads = new CustomizableThreadFactory("nuvec-template-deadline-");
    threads.setDaemon(true);
    timer = new ScheduledThreadPoolExecutor(1, threads);
    timer.setRemoveOnCancelPolicy(true);
  }

  synchronized void watch(long remainingNanos, Runnable onOverrun) {
    this.onOverrun = onOverrun;
    deadline = System.nanoTime() + remainingNanos;
    if (pendingCheck == null || deadline - pendingCheckAt < 0) {
      scheduleCheck();
    }
  }

  /** After this, the action has either run to its end or never will. */
  synchronized void release() {
    onOverrun = null;
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }

  private void scheduleCheck() {
    if (pendingCheck != null) {
      pendingCheck.cancel(false);
    }
    pendingCheckAt = deadline;
    pendingCheck = timer.schedule(this::check, deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
  }

  private synchronized void check() {
    pendingCheck = null;
    if (onOverrun == null) {
      return;
    }
    if (deadline - System.nanoTime() > 0) {
      scheduleCheck();
    } else {
      onOverrun.run();
      onOverrun = null;
    }
  }
}
