package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.registry.Threads;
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

  private final Group group;
  private final Supplier<Listeners> listeners;
  private final int queueCapacity;
  private final Lock inRound = new ReentrantLock(true);
  private volatile @Nullable Thread thread;
  private @Nullable Generation latest;

  private record Generation(FormedGroup group, RequestQueue queue) {}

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
    Generation current = generation(Duration.ZERO);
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
    Thread started = new Thread(() -> dispatch(found), "nuvec-template");
    started.setDaemon(true);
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

  private synchronized void refuseRequests() {
    thread = null;
    if (latest != null) {
      latest.queue().close(new GroupClosedException("this rank is shutting down"));
      latest = null;
    }
  }

  private void dispatch(Listeners found) {
    try (Watchdog watchdog = new Watchdog()) {
      Threads.runToCompletion(() -> serveGenerations(found, watchdog));
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private void serveGenerations(Listeners found, Watchdog watchdog) throws InterruptedException {
    try {
      while (Thread.currentThread() == thread) {
        try {
          Generation next = generation(LONG_WAIT);
          if (!next.queue().isOpen()) {
            // A group that does not rejoin goes on answering with itself.
            Thread.sleep(RETRY_MILLIS);
          } else if (next.group().canOpenSide()) {
            new Rounds(next.group(), next.queue(), found, watchdog, inRound).serve();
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

  /** Whichever thread meets a generation first sets it up, so callers need not wait for ours. */
  private Generation generation(Duration wait) {
    if (!(group.current(wait) instanceof FormedGroup formed)) {
      throw new UnsupportedOperationException(
          "GroupTemplate cannot use the Group bean, a %s. Use the starter's, or mock GroupOperations."
              .formatted(group.getClass().getName()));
    }
    return generationOf(formed);
  }

  private synchronized Generation generationOf(FormedGroup formed) {
    checkRunning();
    // A caller that was slow to get here may hold an older group than the latest.
    if (latest == null || (latest.group() != formed && formed.health().isUp())) {
      RequestQueue queue = new RequestQueue(queueCapacity);
      formed.whenDown(() -> queue.close(formed.health().cause().orElseThrow()));
      latest = new Generation(formed, queue);
    }
    return latest;
  }
}
