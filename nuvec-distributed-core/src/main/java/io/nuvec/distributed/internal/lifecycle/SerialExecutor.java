package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Threads;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks one at a time, in order, and holds no thread while idle.
 *
 * <p>A {@code ThreadPoolExecutor} allocates between tasks, so a full heap can end its thread and
 * strand its queue. Here a task that was accepted is run.
 */
public final class SerialExecutor implements Executor {
  private final String threadName;
  private final Deque<Runnable> waiting = new ArrayDeque<>();
  private boolean running;

  public SerialExecutor(String threadName) {
    this.threadName = threadName;
  }

  @Override
  public synchronized void execute(Runnable task) {
    if (!running) {
      Threads.start(threadName, this::runAll);
      running = true;
    }
    waiting.add(task);
  }

  /** Waits until every task has run, for at most this long. An interrupt ends the wait. */
  public synchronized void awaitIdle(Duration limit) {
    try {
      Deadline.after(limit).awaitOn(this, () -> !running);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Drops the tasks that have not started. */
  public synchronized void discardWaiting() {
    waiting.clear();
  }

  private void runAll() {
    for (Runnable task = next(); task != null; task = next()) {
      try {
        task.run();
      } catch (RuntimeException | Error e) {
        Threads.report(e);
      }
      // An interrupt was meant for that task alone.
      Thread.interrupted();
    }
  }

  private synchronized @Nullable Runnable next() {
    Runnable task = waiting.poll();
    if (task == null) {
      running = false;
      notifyAll();
    }
    return task;
  }
}
