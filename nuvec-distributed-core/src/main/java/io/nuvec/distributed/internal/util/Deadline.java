package io.nuvec.distributed.internal.util;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A moment on the monotonic clock. */
public final class Deadline {
  private final long nanoTime;

  private Deadline(long nanoTime) {
    this.nanoTime = nanoTime;
  }

  public static Deadline after(Duration duration) {
    return new Deadline(System.nanoTime() + duration.toNanos());
  }

  /** A duration as messages give it, such as {@code 0.5 s}. */
  public static String describe(Duration duration) {
    return BigDecimal.valueOf(duration.toNanos(), 9).stripTrailingZeros().toPlainString() + " s";
  }

  public boolean hasPassed() {
    return nanoTime - System.nanoTime() <= 0;
  }

  /** Closing must work on an interrupted thread too, and must leave it interrupted. */
  public void awaitUninterruptibly(CountDownLatch latch) {
    boolean interrupted = false;
    while (latch.getCount() > 0 && !hasPassed()) {
      try {
        latch.await(millisLeftAtLeastOne(), TimeUnit.MILLISECONDS);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Waits on a monitor that the caller holds, until the condition or this moment comes. */
  public void awaitOn(Object monitor, BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean() && !hasPassed()) {
      TimeUnit.NANOSECONDS.timedWait(monitor, nanoTime - System.nanoTime());
    }
  }

  /** As {@link #awaitOn}, but an interrupt is kept for later. */
  public void awaitUninterruptiblyOn(Object monitor, BooleanSupplier condition) {
    try {
      awaitOn(monitor, condition);
    } catch (InterruptedException e) {
      awaitUninterruptiblyOn(monitor, condition);
      Thread.currentThread().interrupt();
    }
  }

  /** For a selector, to which zero would mean for ever. */
  public long millisLeftAtLeastOne() {
    return Math.max(1, TimeUnit.NANOSECONDS.toMillis(nanoTime - System.nanoTime()));
  }
}
