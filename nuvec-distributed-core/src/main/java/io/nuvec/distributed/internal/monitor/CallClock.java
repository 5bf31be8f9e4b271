package io.nuvec.distributed.internal.monitor;

/**
 * Adds up the time that this rank spends in calls. Reading the clock would slow the smallest calls
 * by a quarter, so only so many are timed between two reports. The rest then come faster than any
 * lateness that {@link Stragglers} would name.
 */
public final class CallClock {
  private static final int TIMED_PER_REPORT = 5_000;

  private volatile int budget = TIMED_PER_REPORT;
  private long insideNanos;
  private long collectives;
  private long lastEnd;
  private long insideAtLastEnd;

  CallClock() {}

  public boolean wantsTiming() {
    return budget > 0;
  }

  /** A call has ended, after which this many collectives have. */
  public synchronized void record(long finishedCollectives, long startNanos, long endNanos) {
    budget--;
    insideNanos += endNanos - startNanos;
    if (finishedCollectives > collectives) {
      collectives = finishedCollectives;
      lastEnd = endNanos;
      insideAtLastEnd = insideNanos;
    }
  }

  synchronized Reading readForReport() {
    budget = TIMED_PER_REPORT;
    return new Reading(collectives, lastEnd, insideAtLastEnd);
  }

  /**
   * A rank's times at the end of one collective.
   *
   * @param nanos on that rank's own clock
   * @param insideNanos what it had spent in calls by then
   */
  public record Reading(long collectives, long nanos, long insideNanos) {
    static final Reading NONE = new Reading(0, 0, 0);
  }
}
