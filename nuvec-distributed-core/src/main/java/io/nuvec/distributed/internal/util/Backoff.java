package io.nuvec.distributed.internal.util;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The pauses between dials: short at first, for a peer that is just starting, and then longer. */
public final class Backoff {
  private static final long LONGEST_MILLIS = 100;

  private long millis = 2;

  /** An interrupt ends the pause, and stays set. */
  public void pause() {
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
    millis = Math.min(2 * millis, LONGEST_MILLIS);
  }
}
