package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupUnavailableException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One rank's requests, until a generation fails. Those that wait have started on no rank. The one
 * that is taken has been offered to the other ranks, so any of them may have started it.
 */
final class RequestQueue {
  private final int capacity;
  private final Deque<Request> waiting = new ArrayDeque<>();
  private @Nullable Request taken;
  private volatile @Nullable DistributedException closedBy;
  private volatile Runnable onArrival = () -> {};

  RequestQueue(int capacity) {
    this.capacity = capacity;
  }

  /** Queues the request and blocks until it has ended. */
  List<byte[]> submit(Request request) {
    add(request);
    wakeDispatcher();
    try {
      if (!request.await()) {
        expire(request);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      abandon(request, e);
    }
    return request.outcome();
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

  /** Takes the oldest request that still has time, if there is one. */
  synchronized @Nullable Request take() {
    while ((taken = waiting.poll()) != null && taken.remainingNanos() <= 0) {
      taken.expire(false);
    }
    return taken;
  }

  /** The request that was taken, until it ends or is put back. */
  synchronized @Nullable Request taken() {
    return taken == null || taken.hasEnded() ? null : taken;
  }

  /** Lets the taken request wait again, now that no rank can have started it. */
  synchronized void putBack() {
    Request request = taken();
    if (request != null) {
      waiting.addFirst(request);
    }
    taken = null;
  }

  /** Fails every request, now and from now on. */
  synchronized void close(DistributedException cause) {
    if (!isOpen()) {
      return;
    }
    closedBy = cause;
    notifyAll();
    waiting.forEach(request -> request.fail(unavailable(request, cause)));
    waiting.clear();
    failTaken(cause);
  }

  /** Fails the taken request, whose generation has ended before its fate was known. */
  synchronized void failTaken(DistributedException cause) {
    if (taken != null) {
      taken.fail(Failures.forCaller(taken.listener(), cause, null));
    }
  }

  private synchronized void add(Request request) {
    DistributedException cause = closedBy;
    if (cause != null) {
      throw unavailable(request, cause);
    }
    if (waiting.size() >= capacity) {
      throw new InvocationRejectedException(
          ("the invocation of '%s' was refused, since this rank's queue is full at %d. Try again"
                  + " later, or raise %s.queue-capacity.")
              .formatted(request.listener(), capacity, GroupTemplateProperties.PREFIX));
    }
    waiting.add(request);
  }

  private synchronized void expire(Request request) {
    request.expire(!waiting.remove(request));
  }

  private synchronized void abandon(Request request, InterruptedException cause) {
    String fate = waiting.remove(request) ? "will not start" : "may still run";
    request.fail(
        new DistributedException(
            "the caller of '" + request.listener() + "' was interrupted; the invocation " + fate,
            cause));
  }

  private static GroupUnavailableException unavailable(
      Request request, DistributedException cause) {
    return new GroupUnavailableException(
        "'" + request.listener() + "' was not started: " + cause.getMessage(), cause);
  }
}
