package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.util.PersistentLoop;
import io.nuvec.distributed.internal.util.Threads;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The template's clock: a thread that enforces deadlines every few milliseconds while there are
 * any. A timer for each invocation would cost each one a wake-up.
 */
final class Watchdog implements AutoCloseable {
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final int IDLE_TICKS_BEFORE_SLEEP = 100;

  /** Whatever has deadlines. */
  interface Watched {
    /** Must not block. Returns whether it has any left. */
    boolean tick(long now);
  }

  private final Set<Watched> watched = ConcurrentHashMap.newKeySet();
  private final Thread thread =
      PersistentLoop.thread("nuvec-template-deadline", this::step, Threads::report);
  private volatile boolean alerted;
  private volatile boolean asleep;
  private volatile boolean closed;
  private int idleTicks;

  void start() {
    thread.start();
  }

  void watch(Watched one) {
    watched.add(one);
    alert();
  }

  void release(Watched one) {
    watched.remove(one);
  }

  /** Must follow each new deadline of something that is watched. */
  void alert() {
    alerted = true;
    if (asleep) {
      LockSupport.unpark(thread);
    }
  }

  @Override
  public void close() {
    closed = true;
    LockSupport.unpark(thread);
  }

  private boolean step() {
    boolean busy = alerted;
    alerted = false;
    for (Watched one : watched) {
      busy |= one.tick(System.nanoTime());
    }
    idleTicks = busy ? 0 : idleTicks + 1;
    if (idleTicks < IDLE_TICKS_BEFORE_SLEEP) {
      LockSupport.parkNanos(TICK_NANOS);
    } else {
      asleep = true;
      if (!alerted && !closed) {
        LockSupport.park();
      }
      asleep = false;
    }
    return !closed;
  }
}
