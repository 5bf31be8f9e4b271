package io.nuvec.distributed.internal.control;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Repeats a step on a daemon thread, whatever the step throws. An application that fills the heap
 * for a moment makes any allocation throw, and a thread that died of it would leave its group
 * looking healthy and its port bound.
 */
public final class PersistentLoop implements Runnable {
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private final BooleanSupplier step;
  private final Consumer<Throwable> recovery;

  private PersistentLoop(BooleanSupplier step, Consumer<Throwable> recovery) {
    this.step = step;
    this.recovery = recovery;
  }

  /**
   * A thread that has not been started.
   *
   * @param step returns false once there is nothing more to do
   * @param recovery gets what a step threw, again and again until it returns without throwing
   */
  public static Thread thread(String name, BooleanSupplier step, Consumer<Throwable> recovery) {
    return Threads.create(name, new PersistentLoop(step, recovery));
  }

  @Override
  public void run() {
    Throwable unhandled = null;
    while (true) {
      try {
        if (unhandled != null) {
          // An interrupt would end every sleep at once, and says nothing to these threads.
          Thread.interrupted();
          LockSupport.parkNanos(PAUSE_NANOS);
          recovery.accept(unhandled);
          unhandled = null;
        }
        if (!step.getAsBoolean()) {
          return;
        }
        Thread.interrupted();
      } catch (Throwable thrown) {
        unhandled = unhandled == null ? thrown : unhandled;
      }
    }
  }
}
