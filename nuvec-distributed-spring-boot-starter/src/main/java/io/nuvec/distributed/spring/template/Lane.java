package io.nuvec.distributed.spring.template;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.concurrent.TimeUnit;

/**
 * The requests that wait on this rank for one concurrent listener, or for any ordered one, oldest
 * first. Guarded by its {@link RequestQueue}.
 */
final class Lane {
  /** The name of the lane that all ordered listeners share. No listener can have it. */
  static final String ORDERED = "";

  /** A request that finds a free slot is gone by then. It runs, so that estimates can recover. */
  private static final long LONGEST_HANDOVER = TimeUnit.MILLISECONDS.toNanos(2);

  /**
   * Other ranks' backlogs are known one run late, so a few more runs may be ahead than it seems.
   */
  private static final int RUNS_OF_MARGIN = 4;

  final String name;
  final Deque<Request> waiting = new ArrayDeque<>();

  /** How many of its requests can run at once. */
  int slots = 1;

  /** So many requests wait for no run to end, at most for a slot's links. */
  int idleSlots;

  /** How long the requests that wait on other ranks will run, in all. */
  long nanosElsewhere;

  private long nanosHere;

  Lane(String name) {
    this.name = name;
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
      if (!request.vetted && request.waitedNanos(now) > LONGEST_HANDOVER) {
        // Only for a newcomer is it known that the other ranks' requests are ahead.
        request.vetted = true;
        wait += nanosElsewhere / slots;
        wait += Math.min(wait / 4, RUNS_OF_MARGIN * request.statistics().typicalNanos());
      }
      if (endIfHopeless(request, wait, now)) {
        all.remove();
      } else if (idle > 0) {
        idle--;
      } else {
        nanosHere += request.statistics().typicalNanos();
      }
    }
  }

  /** Returns whether it has ended the request, which is to start after this wait. */
  static boolean endIfHopeless(Request request, long waitNanos, long now) {
    request.endIfGivenUp();
    long needed = waitNanos + request.statistics().shortestNanos();
    long left = request.remainingNanos(now);
    if (left <= 0) {
      request.expireInQueue();
    } else if (request.vetted && needed > left) {
      request.shed(request.waitedNanos(now) + needed);
    }
    return request.hasEnded();
  }
}
