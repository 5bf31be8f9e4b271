package io.nuvec.distributed.internal.util;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Keeps a background thread going, whatever its work throws. An application that fills the heap for
 * a moment makes any allocation throw, and a thread that died of it would leave its group looking
 * healthy and its port bound.
 */
public final class PersistentLoop {
  /** Gives the application time to free memory, and keeps a lasting error from filling the log. */
  private static final long RESTART_PAUSE_MILLIS = 500;

  /** Short, since peers wait for the heartbeats and answers of these threads. */
  private static final long STEP_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private PersistentLoop() {}

  /** Work that can start again from the top, wherever it was cut off. */
  public interface Restartable {
    void run() throws InterruptedException;
  }

  /**
   * A daemon thread, not yet started, that repeats a step. It ignores interrupts, which would end
   * each of its sleeps at once.
   *
   * @param step returns false once there is nothing more to do
   * @param recovery gets what a step threw, again and again until it returns without throwing
   */
  public static Thread thread(String name, BooleanSupplier step, Consumer<Throwable> recovery) {
    return Threads.create(name, () -> repeat(step, recovery));
  }

  /** Runs the work until it returns or is interrupted. Anything else is logged, and restarts it. */
  public static void runToCompletion(Restartable work) throws InterruptedException {
    for (long pause = 0; ; pause = RESTART_PAUSE_MILLIS) {
      try {
        TimeUnit.MILLISECONDS.sleep(pause);
        work.run();
        return;
      } catch (RuntimeException | Error thrown) {
        Threads.report(thrown);
      }
    }
  }

  private static void repeat(BooleanSupplier step, Consumer<Throwable> recovery) {
    Throwable unhandled = null;
    while (true) {
      try {
        Thread.interrupted();
        if (unhandled != null) {
          LockSupport.parkNanos(STEP_PAUSE_NANOS);
          recovery.accept(unhandled);
          unhandled = null;
        } else if (!step.getAsBoolean()) {
          return;
        }
      } catch (RuntimeException | Error thrown) {
        unhandled = unhandled == null ? thrown : unhandled;
      }
    }
  }
}
