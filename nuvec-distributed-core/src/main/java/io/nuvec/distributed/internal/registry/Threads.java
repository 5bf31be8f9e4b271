package io.nuvec.distributed.internal.registry;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Background threads, none of which keeps the JVM alive. */
public final class Threads {
  private Threads() {}

  /** Runs tasks one at a time, in order, and holds no thread while idle. */
  public static ThreadPoolExecutor serial(String name) {
    ThreadPoolExecutor executor =
        new ThreadPoolExecutor(
            1, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> daemon(name, task));
    executor.allowCoreThreadTimeOut(true);
    return executor;
  }

  static Thread daemon(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    return thread;
  }
}
