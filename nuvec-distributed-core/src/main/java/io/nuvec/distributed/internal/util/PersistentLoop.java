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
    Step<RuntimeException> uninterrupted =
        () -> {
          Thread.interrupted();
          return step.getAsBoolean();
        };
    Recovery<RuntimeException> afterPause =
        thrown -> {
          Thread.interrupted();
          LockSupport.parkNanos(STEP_PAUSE_NANOS);
          recovery.accept(thrown);
        };
    return Threads.create(name, () -> repeat(uninterrupted, afterPause));
  }

  /** Runs the work until it returns or is interrupted. Anything else is logged, and restarts it. */
  public static void runToCompletion(Restartable work) throws InterruptedException {
    repeat(
        () -> {
          work.run();
          return false;
        },
        thrown -> {
          Threads.report(thrown);
          Thread.sleep(RESTART_PAUSE_MILLIS);
        });
  }

  private static <E extends Exception> void repeat(Step<E> step, Recovery<E> recovery) throws E {
    Throwable unhandled = null;
    while (true) {
      try {
        if (unhandled != null) {
          recovery.recover(unhandled);
          unhandled = null;
        }
        if (!step.take()) {
          return;
        }
      } catch (RuntimeException | Error thrown) {
        unhandled = unhandled == null ? thrown : unhandled;
      }
    }
  }

  private interface Step<E extends Exception> {
    boolean take() throws E;
  }

  private interface Recovery<E extends Exception> {
    void recover(Throwable thrown) throws E;
  }
}
