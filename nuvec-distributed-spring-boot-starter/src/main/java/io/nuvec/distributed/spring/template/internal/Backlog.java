package io.nuvec.distributed.spring.template.internal;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The requests that wait on this rank for one concurrent listener, or for any ordered one, oldest
 * first. Guarded by its {@link RequestQueue}.
 */
final class Backlog {

  /**
   * A request that finds a free slot starts within this time, and so is never shed. Its run
   * corrects an estimate that is too high.
   */
  private static final long LONGEST_HANDOVER = TimeUnit.MILLISECONDS.toNanos(2);

  /**
   * Other ranks' backlogs are known one run late, so a few more runs may be ahead than it seems.
   */
  private static final int RUNS_OF_MARGIN = 4;

  final String pool;
  final Deque<Request> waiting = new ArrayDeque<>();

  /** How many of its requests can run at once. */
  int slots;

  /** The slots that run nothing. As many requests need not wait for a run to end. */
  int idleSlots;

  /** How long the requests that wait on other ranks will run, in all. */
  long nanosElsewhere;

  private long nanosHere;

  /** Until the ranks have agreed on its slots, it counts on this rank's concurrency. */
  Backlog(String pool, int concurrency) {
    this.pool = pool;
    slots = Math.max(1, concurrency);
  }

  @Nullable Request first(Predicate<Request> suitable) {
    return waiting.stream().filter(suitable).findFirst().orElse(null);
  }

  long nanosHere() {
    return waiting.isEmpty() ? 0 : nanosHere;
  }

  /** Ends the requests that are out of time, or will be before they could finish. */
  void sweep(long now) {
    nanosHere = 0;
    int idle = idleSlots;
    for (Iterator<Request> all = waiting.iterator(); all.hasNext(); ) {
      Request request = all.next();
      long wait = nanosHere / slots;
      if (!request.sheddable && request.waitedNanos(now) > LONGEST_HANDOVER) {
        // The other ranks' requests are certain to be ahead only of one that has just arrived.
        request.sheddable = true;
        wait += nanosElsewhere / slots;
        wait += Math.min(wait / 4, RUNS_OF_MARGIN * request.statistics.typicalNanos());
      }
      if (endIfHopeless(request, wait, now)) {
        all.remove();
      } else if (idle > 0) {
        idle--;
      } else {
        nanosHere += request.statistics.typicalNanos();
      }
    }
  }

  /** Returns whether it has ended the request, which is to start after this wait. */
  static boolean endIfHopeless(Request request, long waitNanos, long now) {
    request.endIfGivenUp();
    long needed = waitNanos + request.statistics.shortestNanos();
    long left = request.remainingNanos(now);
    if (left <= 0) {
      request.expireInQueue();
    } else if (request.sheddable && needed > left) {
      request.shed(request.waitedNanos(now) + needed);
    }
    return request.hasEnded();
  }
}
