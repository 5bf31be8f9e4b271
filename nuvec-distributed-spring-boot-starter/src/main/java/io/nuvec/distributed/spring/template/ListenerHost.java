package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Threads;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** What runs this rank's listeners from the template's start to its stop, across generations. */
final class ListenerHost {
  private static final long IDLE_SECONDS = 60;

  final Listeners listeners;
  final Observations observations;
  final Watchdog watchdog = new Watchdog();

  private final ThreadLocal<Boolean> inListenerThread = ThreadLocal.withInitial(() -> false);
  private final Map<String, ThreadPoolExecutor> threadsByLane = new HashMap<>();
  private final Set<Run> runs = new HashSet<>();
  private boolean closed;

  ListenerHost(Listeners listeners, Observations observations) {
    this.listeners = listeners;
    this.observations = observations;
    threadsByLane.put(Lane.ORDERED, threads(1, task -> Threads.create("nuvec-template", task)));
    for (Listener listener : listeners.all()) {
      if (listener.concurrency() > 0) {
        AtomicInteger count = new AtomicInteger();
        String name = "nuvec-template-" + listener.name() + "-";
        ThreadPoolExecutor pool =
            threads(
                listener.concurrency(),
                task -> new SleepingCaller(task, name + count.incrementAndGet()));
        pool.allowCoreThreadTimeOut(true);
        threadsByLane.put(listener.name(), pool);
      }
    }
    watchdog.start();
  }

  /** As many as may run at once, so a listener that outlives its generation still counts. */
  ThreadPoolExecutor threadsOf(String lane) {
    return Objects.requireNonNull(threadsByLane.get(lane));
  }

  boolean ownsThisThread() {
    return inListenerThread.get();
  }

  /** Holds the run to its deadline until {@link #release}. */
  synchronized void watch(Run run) {
    if (closed) {
      throw new GroupClosedException("this rank is shutting down");
    }
    runs.add(run);
    watchdog.watch(run);
  }

  synchronized void release(Run run) {
    runs.remove(run);
    watchdog.release(run);
    notifyAll();
  }

  /** Begins no more listeners, and interrupts those that allow it. */
  void stopListeners() {
    List<Run> running;
    synchronized (this) {
      closed = true;
      running = List.copyOf(runs);
    }
    running.forEach(Run::stop);
  }

  synchronized void awaitListeners(Duration limit) throws InterruptedException {
    Deadline.after(limit).awaitOn(this, runs::isEmpty);
  }

  /** Lets each thread end once it is idle. */
  void close() {
    threadsByLane.values().forEach(ThreadPoolExecutor::shutdown);
    watchdog.close();
  }

  private ThreadPoolExecutor threads(int count, Function<Runnable, Thread> create) {
    return new ThreadPoolExecutor(
        count,
        count,
        IDLE_SECONDS,
        TimeUnit.SECONDS,
        new LinkedBlockingQueue<>(),
        task ->
            create.apply(
                () -> {
                  inListenerThread.set(true);
                  task.run();
                }));
  }
}
