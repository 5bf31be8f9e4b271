package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.DistributedException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One rank's requests, until a generation fails. Those that wait have started on no rank. One that
 * is taken has been offered to the other ranks, so any of them may have started it.
 */
final class RequestQueue {
  /** Past the deadline, for the ranks to say which of them was slow. */
  private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  final Listeners listeners;
  private final int capacity;
  private final Map<String, Backlog> backlogs = new HashMap<>();
  private final List<Request> taken = new ArrayList<>();
  private volatile @Nullable DistributedException closedBy;
  private volatile Runnable onArrival = () -> {};

  RequestQueue(int capacity, Listeners listeners) {
    this.capacity = capacity;
    this.listeners = listeners;
  }

  /** Queues the request, or fails it. */
  void add(Request request) {
    synchronized (this) {
      Backlog backlog = backlogOf(request);
      if (closedBy != null) {
        request.fail(Failures.notStarted(request.listener, closedBy));
      } else if (backlog.waiting.size() >= capacity) {
        request.fail(Failures.queueIsFull(request.listener, capacity));
      } else {
        request.markQueued();
        backlog.waiting.add(request);
      }
    }
    wakeDispatcher();
  }

  /** Blocks until the request has ended. */
  void await(Request request) {
    try {
      if (!request.await(request.remainingNanos(System.nanoTime()))) {
        if (removeWaiting(request)) {
          request.expireInQueue();
        } else if (!request.await(GRACE_NANOS)) {
          request.expireUnderWay();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      String prospect = removeWaiting(request) ? "will not start" : "may still run";
      request.cancel("was interrupted; the invocation " + prospect, e);
    }
  }

  /** Frees the place of a request that was given up, if it still waits. */
  void withdraw(Request request) {
    if (!request.hasEnded() && removeWaiting(request)) {
      request.endIfGivenUp();
    }
  }

  void onArrival(Runnable action) {
    onArrival = action;
  }

  void wakeDispatcher() {
    onArrival.run();
  }

  @Nullable DistributedException closedBy() {
    return closedBy;
  }

  boolean isOpen() {
    return closedBy == null;
  }

  /** Enforces deadlines, and sheds. Returns whether any request is left. */
  synchronized boolean sweep(long now) {
    boolean anyWaits = false;
    for (Backlog backlog : backlogs.values()) {
      backlog.sweep(now);
      anyWaits |= !backlog.waiting.isEmpty();
    }
    for (Request request : taken) {
      if (request.remainingNanos(now) < -GRACE_NANOS) {
        request.expireUnderWay();
      }
    }
    return hasTaken() || anyWaits;
  }

  /** Takes the oldest suitable request for these pools that can still finish, if there is one. */
  synchronized @Nullable Request take(Predicate<String> fromPool, Predicate<Request> suitable) {
    long now = System.nanoTime();
    while (true) {
      Request oldest = null;
      for (Backlog backlog : backlogs.values()) {
        Request first = fromPool.test(backlog.pool) ? backlog.first(suitable) : null;
        if (first != null && (oldest == null || first.waitedNanos(now) > oldest.waitedNanos(now))) {
          oldest = first;
        }
      }
      if (oldest == null) {
        return null;
      }
      removeWaiting(oldest);
      if (!Backlog.endIfHopeless(oldest, 0, now)) {
        taken.removeIf(Request::hasEnded);
        taken.add(oldest);
        return oldest;
      }
    }
  }

  synchronized int countWaiting(String pool) {
    return backlog(pool).waiting.size();
  }

  /** How long the requests that wait for a pool will run, in all. */
  synchronized long backlogNanos(String pool) {
    return backlog(pool).nanosHere();
  }

  synchronized void setBacklogElsewhere(String pool, long nanos) {
    backlog(pool).nanosElsewhere = nanos;
  }

  synchronized void setSlots(String pool, int all, int idle) {
    Backlog backlog = backlog(pool);
    backlog.slots = Math.max(1, all);
    backlog.idleSlots = idle;
  }

  /** Whether a request was taken, and has neither ended nor been put back. */
  synchronized boolean hasTaken() {
    taken.removeIf(Request::hasEnded);
    return !taken.isEmpty();
  }

  /** The taken request of this id, unless it has ended and been forgotten. */
  synchronized @Nullable Request taken(long id) {
    for (int i = taken.size() - 1; i >= 0; i--) {
      if (taken.get(i).id == id) {
        return taken.get(i);
      }
    }
    return null;
  }

  /** Lets the offers that were not chosen wait again, now that no rank can have started them. */
  synchronized void putBack() {
    for (int i = taken.size() - 1; i >= 0; i--) {
      Request request = taken.get(i);
      if (!request.hasStarted()) {
        taken.remove(i);
        request.endIfGivenUp();
        if (!request.hasEnded()) {
          backlogOf(request).waiting.addFirst(request);
        }
      }
    }
  }

  /** Fails every request, now and from now on. */
  synchronized void close(DistributedException cause) {
    if (!isOpen()) {
      return;
    }
    closedBy = cause;

    for (Backlog backlog : backlogs.values()) {
      backlog.waiting.forEach(
          request -> request.fail(Failures.notStarted(request.listener, cause)));
      backlog.waiting.clear();
    }
    failTaken(cause, request -> true);
  }

  /** Fails taken requests, whose links have ended before the ranks had answered. */
  synchronized void failTaken(DistributedException cause, Predicate<Request> which) {
    taken.stream()
        .filter(which)
        .forEach(request -> request.fail(Failures.linksEnded(request.listener, cause)));
  }

  private synchronized boolean removeWaiting(Request request) {
    return backlogOf(request).waiting.remove(request);
  }

  private Backlog backlogOf(Request request) {
    return backlog(listeners.poolOf(request.listener));
  }

  private Backlog backlog(String pool) {
    return backlogs.computeIfAbsent(pool, name -> new Backlog(name, listeners.concurrencyOf(name)));
  }
}
