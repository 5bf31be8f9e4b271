package io.nuvec.distributed.internal.control;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Background threads that do not keep the JVM alive, and that outlast a full heap. */
public final class Threads {
  private static final Logger log = LoggerFactory.getLogger(Threads.class);

  /** Gives the application time to free memory, and keeps a lasting error from filling the log. */
  public static final long RETRY_MILLIS = 500;

  private Threads() {}

  /** Work that can start again from the top, wherever it was cut off. */
  public interface Restartable {
    void run() throws InterruptedException;
  }

  /** A daemon thread that has not been started. */
  public static Thread create(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    return thread;
  }

  public static Thread start(String name, Runnable task) {
    Thread thread = create(name, task);
    thread.start();
    return thread;
  }

  /** Runs the work until it returns or is interrupted. After anything else it starts again. */
  public static void runToCompletion(Restartable work) throws InterruptedException {
    while (true) {
      try {
        work.run();
        return;
      } catch (RuntimeException | Error e) {
        report(e);
        Thread.sleep(RETRY_MILLIS);
      }
    }
  }

  /** Logs what this thread has survived, and never throws. */
  public static void report(Throwable survived) {
    try {
      log.error("Thread {} met an error, and goes on", Thread.currentThread().getName(), survived);
    } catch (OutOfMemoryError ignored) {
      // Going on matters more than saying so.
    }
  }
}
