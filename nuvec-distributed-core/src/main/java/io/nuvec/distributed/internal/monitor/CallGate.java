package io.nuvec.distributed.internal.monitor;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Says who may drive the links: one calling thread, the monitor between calls, or nobody any more.
 */
public final class CallGate {
  private static final int OPEN = 0;
  private static final int IN_CALL = 1;
  private static final int BORROWED = 2;
  private static final int RETIRED = 3;
  private static final long PAUSE_NANOS = 50_000;

  private final AtomicInteger state = new AtomicInteger(OPEN);

  CallGate() {}

  boolean isInCall() {
    return state.get() == IN_CALL;
  }

  /** False if another thread is in a call, or the links are gone. */
  boolean enter() {
    int found = state.compareAndExchange(OPEN, IN_CALL);
    while (found == BORROWED) {
      LockSupport.parkNanos(PAUSE_NANOS);
      found = state.compareAndExchange(OPEN, IN_CALL);
    }

    return found == OPEN;
  }

  /** Takes the links for a moment, unless a call has them. */
  public boolean borrow() {
    return state.compareAndSet(OPEN, BORROWED);
  }

  public void leave() {
    state.set(OPEN);
  }

  /** Admits no more calls, and returns false if one has yet to end. */
  boolean retire() {
    return state.compareAndSet(OPEN, RETIRED);
  }
}
