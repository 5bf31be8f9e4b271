package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.control.PersistentLoop;
import io.nuvec.distributed.internal.control.Threads;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Acts when a listener outlives its deadline. Waking its thread for each invocation would be slow,
 * so the thread sleeps until the deadline that it knows, and moves on when it finds a later one.
 */
final class Watchdog implements AutoCloseable {
  private @Nullable Thread thread;
  private @Nullable Runnable onOverrun;
  private long deadline;
  private long wakesAt;
  private boolean idle;

  synchronized void watch(long remainingNanos, Runnable onOverrun) {
    if (thread == null) {
      thread = Threads.start("nuvec-template-deadline", this::run);
    }
    this.onOverrun = onOverrun;
    deadline = System.nanoTime() + remainingNanos;
    if (idle || deadline - wakesAt < 0) {
      notifyAll();
    }
  }

  /** After this, the action has either run to its end or never will. */
  synchronized void release() {
    onOverrun = null;
  }

  @Override
  public synchronized void close() {
    if (thread != null) {
      thread.interrupt();
    }
  }

  private void run() {
    try {
      PersistentLoop.runToCompletion(this::enforceDeadlines);
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized void enforceDeadlines() throws InterruptedException {
    while (true) {
      long left = deadline - System.nanoTime();
      idle = left <= 0;
      if (!idle) {
        wakesAt = deadline;
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } else if (onOverrun != null) {
        onOverrun.run();
        onOverrun = null;
      } else {
        wait();
      }
    }
  }
}
