package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.internal.engine.BackgroundCaller;
import io.nuvec.distributed.internal.util.PersistentLoop;
import io.nuvec.distributed.internal.util.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Every thread that the template uses. */
final class TemplateThreads {
  /** Runs what the dispatcher must not wait for: the watchdog's ticks, and the opening of links. */
  static final Executor HELPERS = Threads.pool("nuvec-template-helper");

  private TemplateThreads() {}

  /** Not yet started. Whatever the work throws is logged and restarts it, until an interrupt. */
  static Thread dispatcher(PersistentLoop.Restartable work) {
    Runnable untilStopped =
        () -> {
          try {
            PersistentLoop.runToCompletion(work);
          } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
          }
        };
    return new SleepingCaller(untilStopped, "nuvec-template-dispatcher");
  }

  /** The ordered listeners have only one, so it can afford to yield while it waits for a rank. */
  static Thread listener(Runnable task, boolean ordered) {
    String name = "nuvec-template";
    return ordered ? Threads.create(name, task) : new SleepingCaller(task, name);
  }

  /** Completes the future on a thread that its callbacks may block. */
  static <T extends @Nullable Object> void complete(
      CompletableFuture<T> future, Supplier<T> result) {
    Runnable completion =
        () -> {
          try {
            future.complete(result.get());
          } catch (RuntimeException | Error e) {
            future.completeExceptionally(e);
          }
        };
    try {
      Threads.CALLBACKS.execute(completion);
    } catch (OutOfMemoryError noThread) {
      // The wrong thread is better than a future that never completes.
      completion.run();
    }
  }

  /** Logs what this thread has survived, and never throws. */
  static void report(Throwable survived) {
    Threads.report(survived);
  }

  /**
   * Sleeps as soon as it waits for another rank. Beside busy listeners a yield would cost it a
   * whole time slice, whereas a sleeper is woken ahead of them.
   */
  private static final class SleepingCaller extends BackgroundCaller {
    SleepingCaller(Runnable task, String name) {
      super(task, name);
    }
  }
}
