package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.control.PersistentLoop;
import io.nuvec.distributed.internal.control.Threads;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.registry.RejoiningGroup;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;

/**
 * The thread that takes part in every invocation on this rank, from one generation of the group to
 * the next, and the way to it for callers.
 */
final class Dispatcher implements SmartLifecycle {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);

  /** Below the web server's, so that requests find it running until they have drained. */
  private static final int PHASE = DEFAULT_PHASE - 3072;

  private static final Duration LONG_WAIT = Duration.ofDays(1);
  private static final long RETRY_MILLIS = 100;
  private static final long STOP_MILLIS = 1000;

  /** In an elastic group the other ranks go on, so their invocation is worth a longer wait. */
  private static final Duration GOODBYE_LIMIT = Duration.ofSeconds(10);

  private final Group group;
  private final Supplier<Listeners> listeners;
  private final int queueCapacity;
  private final Lock inRound = new ReentrantLock(true);
  private volatile @Nullable Thread thread;
  private @Nullable TemplateGeneration latest;
  private boolean leaving;

  Dispatcher(Group group, Supplier<Listeners> listeners, int queueCapacity) {
    this.group = group;
    this.listeners = listeners;
    this.queueCapacity = queueCapacity;
  }

  /** Blocks until the request has ended, and gives the results that it asked for. */
  List<byte[]> submit(Request request) {
    if (Thread.currentThread() == thread) {
      throw new IllegalStateException(
          "a listener cannot invoke '%s', which would wait for that listener to end. Call the method"
                  .formatted(request.listener())
              + " directly: every rank is running the same listener.");
    }
    checkRunning();
    TemplateGeneration current = currentOrLast();
    if (!current.group().canOpenSide()) {
      throw new UnsupportedOperationException(
          "GroupTemplate needs the nuvec wire, and this group uses the mlx wire. Take the MLX"
              + " processes out of the ring, and do not set nuvec.distributed.wire to mlx.");
    }
    return current.queue().submit(request);
  }

  @Override
  public void start() {
    Listeners found = listeners.get();
    synchronized (this) {
      leaving = false;
    }
    Thread started = Threads.create("nuvec-template", () -> dispatch(found));
    thread = started;
    started.start();
  }

  /** Gives a running invocation a moment to finish, since its caller may be on another rank. */
  @Override
  public void stop() {
    Thread stopping = thread;
    if (stopping == null) {
      return;
    }
    boolean betweenRounds = false;
    try {
      try {
        sayGoodbye();
        betweenRounds = inRound.tryLock(STOP_MILLIS, TimeUnit.MILLISECONDS);
      } finally {
        refuseRequests();
      }
      // A listener may close its own context.
      if (stopping != Thread.currentThread()) {
        stopping.interrupt();
        stopping.join(STOP_MILLIS);
      }
    } catch (InterruptedException e) {
      stopping.interrupt();
      Thread.currentThread().interrupt();
    } finally {
      if (betweenRounds) {
        inRound.unlock();
      }
    }
  }

  @Override
  public boolean isRunning() {
    return thread != null;
  }

  /** Other ranks' invocations need this one, even while its own context is paused. */
  @Override
  public boolean isPauseable() {
    return false;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }

  private void checkRunning() {
    if (thread == null) {
      throw new GroupUnavailableException(
          "GroupTemplate is not running. Invoke after the application has started, as from an"
              + " ApplicationRunner, and before it stops.");
    }
  }

  private void sayGoodbye() throws InterruptedException {
    if (group instanceof RejoiningGroup rejoining
        && rejoining.isElastic()
        && Thread.currentThread() != thread) {
      TemplateGeneration last;
      synchronized (this) {
        leaving = true;
        last = latest;
      }
      if (last != null) {
        last.leave(GOODBYE_LIMIT);
      }
    }
  }

  private synchronized void refuseRequests() {
    thread = null;
    if (latest != null) {
      latest.close(new GroupClosedException("this rank is shutting down"));
      latest = null;
    }
  }

  private void dispatch(Listeners found) {
    try (Watchdog watchdog = new Watchdog()) {
      PersistentLoop.runToCompletion(() -> serveGenerations(found, watchdog));
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private void serveGenerations(Listeners found, Watchdog watchdog) throws InterruptedException {
    try {
      while (Thread.currentThread() == thread) {
        try {
          TemplateGeneration next = awaitGeneration();
          if (next.isOver() || next.isLeaving()) {
            // A group that does not rejoin goes on answering with itself.
            Thread.sleep(RETRY_MILLIS);
          } else if (next.group().canOpenSide()) {
            new Rounds(next, found, watchdog, inRound).serve();
          } else {
            next.queue().awaitClose();
          }
        } catch (DistributedException stillDown) {
          Thread.sleep(RETRY_MILLIS);
        }
      }
    } catch (UnsupportedOperationException e) {
      log.debug("GroupTemplate has no group to serve", e);
    }
  }

  /** Between two generations of an elastic group, a request waits in the last one's queue. */
  private TemplateGeneration currentOrLast() {
    try {
      return generation(Duration.ZERO);
    } catch (GroupUnavailableException e) {
      TemplateGeneration last = lastWithOpenQueue();
      if (last != null && nextIsComing()) {
        return last;
      }
      // The next one may have come just now.
      return generation(Duration.ZERO);
    }
  }

  /** Fails the requests that were kept as soon as the next generation is no longer expected. */
  private TemplateGeneration awaitGeneration() {
    for (var last = lastWithOpenQueue(); last != null; last = lastWithOpenQueue()) {
      try {
        return generation(Duration.ofMillis(RETRY_MILLIS));
      } catch (GroupUnavailableException e) {
        synchronized (this) {
          if (last.equals(latest) && !nextIsComing()) {
            last.close(e);
          }
        }
      }
    }
    return generation(LONG_WAIT);
  }

  private synchronized @Nullable TemplateGeneration lastWithOpenQueue() {
    return latest != null && latest.queue().isOpen() ? latest : null;
  }

  private boolean nextIsComing() {
    return group instanceof RejoiningGroup rejoining && rejoining.isUpOrChanging();
  }

  /** Whichever thread meets a generation first sets it up, so callers need not wait. */
  private TemplateGeneration generation(Duration wait) {
    if (!(group.current(wait) instanceof FormedGroup formed)) {
      throw new UnsupportedOperationException(
          "GroupTemplate cannot use the Group bean, a %s. Use the starter's, or mock GroupOperations."
              .formatted(group.getClass().getName()));
    }
    return generationOf(formed);
  }

  private synchronized TemplateGeneration generationOf(FormedGroup formed) {
    checkRunning();
    // A caller that was slow to get here may hold an older group than the latest.
    if (latest == null || (latest.group() != formed && formed.health().isUp())) {
      if (leaving) {
        throw new GroupClosedException("this rank is shutting down");
      }
      if (latest != null) {
        latest.endIfDown();
      }
      TemplateGeneration last = lastWithOpenQueue();
      latest =
          TemplateGeneration.begin(
              formed, last != null ? last.queue() : new RequestQueue(queueCapacity));
    }
    return latest;
  }
}
