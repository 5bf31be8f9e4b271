package io.nuvec.distributed.spring.template.internal;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;

/** What this rank knows of one listener's invocations, for shedding and for the meters. */
final class ListenerStatistics {
  private static final int RUNS_KEPT = 15;
  private static final int RUNS_NEEDED = 5;

  /** How a request ended. */
  enum RequestOutcome {
    SUCCESS,
    /** Some rank has no value in {@code invokeAllSettled}. */
    PARTIAL,
    ERROR,
    TIMEOUT,
    SHED,
    REJECTED,
    UNAVAILABLE,
    CANCELLED;

    final String tag = name().toLowerCase(Locale.ROOT);
  }

  final String listener;
  final LongAdder queued = new LongAdder();
  final LongAdder starts = new LongAdder();
  final LongAdder nanosQueued = new LongAdder();

  private final Map<RequestOutcome, LongAdder> outcomes = new EnumMap<>(RequestOutcome.class);
  private final long[] runNanos = new long[RUNS_KEPT];
  private long runs;
  private volatile long shortestNanos;
  private volatile long typicalNanos;

  ListenerStatistics(String listener) {
    this.listener = listener;
    for (RequestOutcome outcome : RequestOutcome.values()) {
      outcomes.put(outcome, new LongAdder());
    }
  }

  LongAdder count(RequestOutcome outcome) {
    return Objects.requireNonNull(outcomes.get(outcome));
  }

  /** An invocation of any rank has succeeded, this long after its start. */
  synchronized void ran(long nanos) {
    runNanos[(int) (runs++ % RUNS_KEPT)] = nanos;
    if (runs >= RUNS_NEEDED) {
      long[] sorted = Arrays.copyOf(runNanos, (int) Math.min(runs, RUNS_KEPT));
      Arrays.sort(sorted);
      shortestNanos = sorted[0];
      typicalNanos = sorted[sorted.length / 2];
    }
  }

  /** Of the last runs, or zero while there have been too few. */
  long shortestNanos() {
    return shortestNanos;
  }

  /** Their median, or zero while there have been too few. */
  long typicalNanos() {
    return typicalNanos;
  }
}
