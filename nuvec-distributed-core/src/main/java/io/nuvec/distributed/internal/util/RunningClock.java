package io.nuvec.distributed.internal.util;

/**
 * Time for which this process has been running. While it was stopped, as in a sleeping laptop, its
 * peers may have been too, so that time must count against no limit. For one thread at a time.
 */
public final class RunningClock {
  private final long longestGapNanos;
  private long lastRead = System.nanoTime();
  private long nanos;

  /** The owner reads it more often than this, so a longer gap is a stop. */
  public RunningClock(long longestGapNanos) {
    this.longestGapNanos = longestGapNanos;
  }

  public long read() {
    long now = System.nanoTime();
    nanos += Math.min(now - lastRead, longestGapNanos);
    lastRead = now;
    return nanos;
  }
}
