package io.nuvec.distributed.internal.util;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Background threads, which do not keep the JVM alive. */
public final class Threads {
  private static final Logger log = LoggerFactory.getLogger(Threads.class);

  /** Runs the application's callbacks, which may block, so that no thread with duties has to. */
  public static final ExecutorService CALLBACKS = pool("nuvec-callback");

  static {
    // The JDK allocates when a wait on such a queue first times out. With a full heap that would
    // kill an idle thread and leave it in the queue, to swallow the next task. So let the first
    // time be now.
    try {
      new SynchronousQueue<>().poll(1, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private Threads() {}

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

  /**
   * Runs each task at once, on an idle thread or a new one. It needs no shutting down, as idle
   * threads soon end.
   */
  public static ExecutorService pool(String name) {
    return new ThreadPoolExecutor(
        0,
        Integer.MAX_VALUE,
        1,
        TimeUnit.SECONDS,
        new SynchronousQueue<>(),
        task -> create(name, task));
  }

  /** Logs what this thread has survived, and never throws. */
  public static void report(Throwable survived) {
    try {
      log.error("Thread {} met an error, and goes on", Thread.currentThread().getName(), survived);
    } catch (RuntimeException | Error ignored) {
      // Going on matters more than saying so.
    }
  }
}
