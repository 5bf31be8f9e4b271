package io.nuvec.distributed.state;

import java.util.concurrent.TimeUnit;

/** Spaces the comparisons of the copies, so that they come about once a second and cost little. */
final class Pace {
  private static final long LEAST_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** The steps take at least this many times as long as the comparisons. */
  private static final int STEPS_OVER_COMPARISONS = 200;

  /** A few quick steps say little about the later ones. */
  private static final int MOST_GROWTH = 16;

  private long steps = MOST_GROWTH;

  long stepsToNextMeeting() {
    return steps;
  }

  void observe(long stepsTaken, long stepNanos, long comparisonNanos) {
    double wantedNanos = (double) Math.max(LEAST_NANOS, STEPS_OVER_COMPARISONS * comparisonNanos);
    long fitting = (long) (wantedNanos / (double) Math.max(1, stepNanos) * (double) stepsTaken);
    steps = Math.max(1, Math.min(fitting, Math.max(steps, MOST_GROWTH * stepsTaken)));
  }
}
