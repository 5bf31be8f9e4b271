package io.nuvec.distributed.spring;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.GroupObserver;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Threads;
import io.nuvec.distributed.spring.internal.Phases;
import io.nuvec.distributed.spring.internal.Preparation;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.SmartLifecycle;

/** Turns the group's changes into application events, off the threads that notice them. */
final class GroupEventPublisher implements GroupObserver, SmartLifecycle {
  private static final Logger log = LoggerFactory.getLogger(GroupEventPublisher.class);
  private static final Duration DRAIN_LIMIT = Duration.ofSeconds(1);

  private final ApplicationEventPublisher context;
  private final GroupRuntime.Following runtime;
  private final Preparation preparation = new Preparation(this::ready);
  private final ThreadPoolExecutor changes = newThread();

  /** Long work here must not keep the next generation from being prepared. */
  private final ThreadPoolExecutor readiness = newThread();

  private volatile boolean started;
  private volatile @Nullable Thread inReadyListener;

  // For the observer.
  private long generation;
  private List<Member> lastFormed = List.of();

  // For the thread of readiness.
  private List<Member> lastReady = List.of();

  GroupEventPublisher(ApplicationEventPublisher context, GroupRuntime.Following runtime) {
    this.context = context;
    this.runtime = runtime;
  }

  Preparation preparation() {
    return preparation;
  }

  /** The listeners of the events exist by now, and can invoke the template. */
  @Override
  public void start() {
    started = true;
    runtime.beforeLending(this::letFormedListenersGoFirst);
    runtime.observe(this);
  }

  /** The group closes later, which is an event too. */
  @Override
  public void stop() {}

  @Override
  public boolean isRunning() {
    return started;
  }

  @Override
  public int getPhase() {
    return Phases.ON_TEMPLATE;
  }

  @Override
  public void formed(Communicator group) {
    generation = group.generation();
    GroupEvent event = new GroupFormedEvent(context, group.borrowedHandle(), lastFormed);
    changes.execute(
        () ->
            preparation
                .publish(() -> publish(event))
                .ifPresentOrElse(
                    thrown -> preparation.failed(group, thrown),
                    () -> preparation.prepared(group)));
    lastFormed = group.members();
  }

  @Override
  public void failed(Communicator group, DistributedException cause) {
    publishChange(new GroupFailedEvent(context, generation, cause));
  }

  @Override
  public void closed() {
    readiness.shutdown();
    readiness.getQueue().clear();
    publishChange(new GroupClosedEvent(context, generation));
  }

  /** After the close, gives listeners a second before their beans are destroyed. */
  void drain() {
    Deadline limit = Deadline.after(DRAIN_LIMIT);
    for (ThreadPoolExecutor thread : List.of(changes, readiness)) {
      thread.shutdown();
      try {
        thread.awaitTermination(limit.millisLeftAtLeastOne(), TimeUnit.MILLISECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
      thread.getQueue().clear();
    }
  }

  /** A generation that has ended before its turn gets no event. */
  private void ready(Communicator group) {
    readiness.getQueue().clear();
    readiness.execute(
        () -> {
          if (group.isUp()) {
            inReadyListener = Thread.currentThread();
            publish(new GroupReadyEvent(context, group.borrowedHandle(), lastReady));
            lastReady = group.members();
          }
        });
  }

  /**
   * Work that a ready event began may go on into the next generation, where its calls would mix
   * with theirs.
   */
  private void letFormedListenersGoFirst(Communicator group, Duration wait) {
    if (Thread.currentThread().equals(inReadyListener)) {
      preparation.awaitPrepared(group, wait);
    }
  }

  private void publishChange(GroupEvent event) {
    changes.execute(() -> preparation.publish(() -> publish(event)));
  }

  /** Gives what a listener threw. */
  private Optional<Throwable> publish(GroupEvent event) {
    try {
      context.publishEvent(event);
      return Optional.empty();
    } catch (DistributedException e) {
      // Expected of work that meets the next change, whose own event follows.
      log.warn("A listener of {} ended: {}", event.getClass().getSimpleName(), e.toString());
      return Optional.of(e);
    } catch (Throwable e) {
      // The application's own failure, which says nothing of the group.
      log.error("A listener of {} failed", event.getClass().getSimpleName(), e);
      return Optional.of(e);
    }
  }

  /** It ends when idle, and drops what comes after its shutdown. */
  private static ThreadPoolExecutor newThread() {
    return new ThreadPoolExecutor(
        0,
        1,
        1,
        TimeUnit.SECONDS,
        new LinkedBlockingQueue<>(),
        task -> Threads.create("nuvec-callback", task),
        new ThreadPoolExecutor.DiscardPolicy());
  }
}
