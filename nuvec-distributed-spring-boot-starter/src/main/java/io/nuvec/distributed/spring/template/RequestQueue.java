package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupUnavailableException;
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

  private final int capacity;
  private final Listeners listeners;
  private final Map<String, Lane> lanes = new HashMap<>();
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
      DistributedException cause = closedBy;
      if (cause != null) {
        request.fail(unavailable(request, cause));
        return;
      } else if (laneOf(request).waiting.size() >= capacity) {
        request.fail(full(request));
        return;
      }
      request.markQueued();
      laneOf(request).waiting.add(request);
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
      String fate = removeWaiting(request) ? "will not start" : "may still run";
      request.cancel("was interrupted; the invocation " + fate, e);
    }
  }

  /** Frees the place of a request that was given up, if it still waits. */
  synchronized void withdraw(Request request) {
    if (removeWaiting(request)) {
      request.endIfGivenUp();
    }
  }

  void onArrival(Runnable action) {
    onArrival = action;
  }

  void wakeDispatcher() {
    onArrival.run();
  }

  boolean isOpen() {
    return closedBy == null;
  }

  synchronized void awaitClose() throws InterruptedException {
    while (isOpen()) {
      wait();
    }
  }

  /** Enforces deadlines, and sheds. Returns whether any request is left. */
  synchronized boolean sweep(long now) {
    boolean anyWaits = false;
    for (Lane lane : lanes.values()) {
      lane.sweep(now);
      anyWaits |= !lane.waiting.isEmpty();
    }
    for (Request request : taken) {
      if (request.remainingNanos(now) < -GRACE_NANOS) {
        request.expireUnderWay();
      }
    }
    return hasTaken() || anyWaits;
  }

  /** Takes the oldest suitable request of these lanes that can still finish, if there is one. */
  synchronized @Nullable Request take(Predicate<String> fromLane, Predicate<Request> suitable) {
    long now = System.nanoTime();
    while (true) {
      Request oldest = null;
      for (Lane lane : lanes.values()) {
        Request first = fromLane.test(lane.name) ? first(lane, suitable) : null;
        if (first != null && (oldest == null || first.waitedNanos(now) > oldest.waitedNanos(now))) {
          oldest = first;
        }
      }
      if (oldest == null) {
        return null;
      }
      removeWaiting(oldest);
      if (!Lane.endIfHopeless(oldest, 0, now)) {
        taken.removeIf(Request::hasEnded);
        taken.add(oldest);
        return oldest;
      }
    }
  }

  synchronized int countWaiting(String lane) {
    return lane(lane).waiting.size();
  }

  /** How long the requests that wait in a lane will run, in all. */
  synchronized long backlogNanos(String lane) {
    return lane(lane).nanosHere();
  }

  synchronized void setBacklogElsewhere(String lane, long nanos) {
    lane(lane).nanosElsewhere = nanos;
  }

  synchronized void setSlots(String name, int all, int idle) {
    Lane lane = lane(name);
    lane.slots = Math.max(1, all);
    lane.idleSlots = idle;
  }

  /** Whether a request was taken, and has neither ended nor been put back. */
  synchronized boolean hasTaken() {
    taken.removeIf(Request::hasEnded);
    return !taken.isEmpty();
  }

  /** The taken request of this id, unless it has ended and been forgotten. */
  synchronized @Nullable Request taken(long id) {
    for (int i = taken.size() - 1; i >= 0; i--) {
      if (taken.get(i).id() == id) {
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
          laneOf(request).waiting.addFirst(request);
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
    notifyAll();
    for (Lane lane : lanes.values()) {
      lane.waiting.forEach(request -> request.fail(unavailable(request, cause)));
      lane.waiting.clear();
    }
    failTaken(cause, request -> true);
  }

  /** Fails taken requests, whose links have ended before their fate was known. */
  synchronized void failTaken(DistributedException cause, Predicate<Request> which) {
    taken.stream()
        .filter(which)
        .forEach(request -> request.fail(Failures.forCaller(request.listener(), cause, null)));
  }

  static GroupUnavailableException unavailable(Request request, DistributedException cause) {
    return new GroupUnavailableException(
        "'" + request.listener() + "' was not started: " + cause.getMessage(), cause);
  }

  private InvocationRejectedException full(Request request) {
    return new InvocationRejectedException(
        ("the invocation of '%s' was refused, since this rank's queue is full at %d. Try again"
                + " later, or raise %s.queue-capacity.")
            .formatted(request.listener(), capacity, GroupTemplateProperties.PREFIX));
  }

  private synchronized boolean removeWaiting(Request request) {
    return laneOf(request).waiting.remove(request);
  }

  private static @Nullable Request first(Lane lane, Predicate<Request> suitable) {
    for (Request request : lane.waiting) {
      if (suitable.test(request)) {
        return request;
      }
    }
    return null;
  }

  private Lane laneOf(Request request) {
    return lane(listeners.laneOf(request.listener()));
  }

  private Lane lane(String name) {
    return lanes.computeIfAbsent(name, Lane::new);
  }
}
