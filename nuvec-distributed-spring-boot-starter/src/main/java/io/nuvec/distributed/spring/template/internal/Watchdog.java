package io.nuvec.distributed.spring.template.internal;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Enforces deadlines every 10 ms, on a helper thread that it keeps only while there are any. A
 * timer for each invocation would cost each one a wake-up.
 */
final class Watchdog {
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final int IDLE_TICKS = 100;

  /** Whatever has deadlines. */
  interface Watched {
    /** Must not block. Returns whether it has any left. */
    boolean tick(long now);
  }

  private final Set<Watched> watched = ConcurrentHashMap.newKeySet();

  /** Zero while no thread ticks. Whoever raises it from zero starts one. */
  private final AtomicInteger ticksLeft = new AtomicInteger();

  void watch(Watched one) {
    watched.add(one);
    alert();
  }

  void release(Watched one) {
    watched.remove(one);
  }

  /** Must follow each new deadline of something that is watched. */
  void alert() {
    if (ticksLeft.getAndSet(IDLE_TICKS) == 0) {
      try {
        TemplateThreads.HELPERS.execute(this::tickUntilIdle);
      } catch (OutOfMemoryError noThread) {
        ticksLeft.set(0);
        throw noThread;
      }
    }
  }

  private void tickUntilIdle() {
    do {
      LockSupport.parkNanos(TICK_NANOS);
      try {
        for (Watched one : watched) {
          if (one.tick(System.nanoTime())) {
            ticksLeft.set(IDLE_TICKS);
          }
        }
      } catch (RuntimeException | Error e) {
        // Deadlines must hold even while the heap is full, so the next tick tries again.
        ticksLeft.set(IDLE_TICKS);
        TemplateThreads.report(e);
      }
    } while (ticksLeft.decrementAndGet() > 0);
  }
}
