package io.nuvec.distributed.internal.engine;

/**
 * A thread whose calls run beside the application's work. It sleeps when it has to wait, since
 * yielding would take processor time from that work.
 */
public class BackgroundCaller extends Thread {
  protected BackgroundCaller(Runnable task, String name) {
    super(task, name);
    setDaemon(true);
  }
}
