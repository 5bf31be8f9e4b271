package io.nuvec.distributed.internal.monitor;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Says when a call that stands still deserves a log line: after a while, and again each time the
 * wait has doubled. For the thread in a call, which asks only before it sleeps.
 */
public final class LongWaits {
  private static final long LONGEST_UNLOGGED = TimeUnit.SECONDS.toNanos(10);

  private final long firstNanos;
  private long nextNanos;

  public LongWaits(Duration callTimeout) {
    firstNanos = Math.min(LONGEST_UNLOGGED, callTimeout.toNanos() / 2);
    nextNanos = firstNanos;
  }

  long firstNanos() {
    return firstNanos;
  }

  public boolean isDue(long waitedNanos) {
    if (waitedNanos < firstNanos) {
      nextNanos = firstNanos;
    } else if (waitedNanos >= nextNanos) {
      nextNanos = 2 * waitedNanos;
      return true;
    }
    return false;
  }
}
