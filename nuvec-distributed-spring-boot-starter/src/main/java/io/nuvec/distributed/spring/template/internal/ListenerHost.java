package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.GroupClosedException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs this rank's listeners from the template's start to its stop, across generations. */
final class ListenerHost {
  private static final long IDLE_SECONDS = 60;

  final Listeners listeners;
  final Observations observations;
  final Gate gate;
  final Bulletins bulletins;
  final Watchdog watchdog = new Watchdog();
  private final ThreadLocal<Boolean> inListenerThread = ThreadLocal.withInitial(() -> false);
  private final Map<String, ExecutorService> threadsByPool = new HashMap<>();

  // Guarded by this.
  private final Set<Run> runs = new HashSet<>();
  private boolean stopped;

  ListenerHost(
      Listeners listeners, Observations observations, Gate gate, List<Extension> extensions) {
    this.gate = gate;
    bulletins =
        new Bulletins(
            Stream.<Bulletin>concat(
                    Stream.of(gate), extensions.stream().flatMap(one -> one.bulletins().stream()))
                .toList());
    this.listeners = listeners;
    this.observations = observations;
    addThreads(Pool.ORDERED, 1);
    listeners.all().stream()
        .filter(one -> one.concurrency() > 0)
        .forEach(one -> addThreads(one.name(), one.concurrency()));
  }

  boolean ownsThisThread() {
    return inListenerThread.get();
  }

  /** Holds the run to its deadline until {@link #release}. */
  synchronized void watch(Run run) {
    if (stopped) {
      throw new GroupClosedException("this rank is shutting down");
    }
    runs.add(run);
    watchdog.watch(run);
  }

  synchronized void release(Run run) {
    runs.remove(run);
    watchdog.release(run);
  }

  /** Gives a task that begins with this run to a thread of the run's pool. */
  void execute(Run run, Runnable task) {
    try {
      Objects.requireNonNull(threadsByPool.get(run.pool.name)).execute(task);
    } catch (RejectedExecutionException | OutOfMemoryError noThread) {
      release(run);
      throw noThread;
    }
  }

  /** Begins no more listeners, and interrupts those that allow it. */
  void stop() {
    List<Run> running;
    synchronized (this) {
      stopped = true;
      running = List.copyOf(runs);
    }
    running.forEach(Run::stop);
    threadsByPool.values().forEach(ExecutorService::shutdown);
  }

  void awaitStop(Duration limit) throws InterruptedException {
    long end = System.nanoTime() + limit.toNanos();
    for (ExecutorService threads : threadsByPool.values()) {
      threads.awaitTermination(end - System.nanoTime(), TimeUnit.NANOSECONDS);
    }
  }

  /** As many as may run at once, so that a listener that outlives its generation still counts. */
  private void addThreads(String pool, int count) {
    boolean ordered = pool.equals(Pool.ORDERED);
    ThreadPoolExecutor threads =
        new ThreadPoolExecutor(
            count, count, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
    threads.setThreadFactory(
        task -> TemplateThreads.listener(() -> runAsListenerThread(task), ordered));
    threads.allowCoreThreadTimeOut(!ordered);
    threadsByPool.put(pool, threads);
  }

  private void runAsListenerThread(Runnable task) {
    inListenerThread.set(true);
    task.run();
  }
}
