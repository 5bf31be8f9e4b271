package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.spring.internal.Phases;
import io.nuvec.distributed.spring.template.GroupTemplate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.SmartLifecycle;

/**
 * Takes part in every invocation on this rank, on a thread that follows the group from one
 * generation to the next. Callers reach the current generation's queue through it.
 */
public final class Dispatcher implements SmartLifecycle {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);

  private static final Duration LONG_WAIT = Duration.ofDays(1);
  private static final long RETRY_MILLIS = 100;
  private static final Duration STOP_LIMIT = Duration.ofSeconds(1);

  /** In an elastic group the other ranks go on, so their invocations are worth a longer wait. */
  private static final Duration GOODBYE_LIMIT = Duration.ofSeconds(10);

  final Gate gate;

  private final GroupRuntime runtime;
  private final Links.Opener opener;
  private final Function<List<Extension>, Listeners> finder;
  private final ObjectProvider<Extension> extensions;
  private final Observations observations;
  private final int queueCapacity;
  private final CompletableFuture<Listeners> listeners = new CompletableFuture<>();
  private volatile @Nullable Thread thread;
  private volatile @Nullable ListenerHost host;
  private volatile @Nullable TemplateGeneration latest;
  private boolean leaving;

  public Dispatcher(
      GroupRuntime runtime,
      Links.Opener opener,
      Function<List<Extension>, Listeners> finder,
      ObjectProvider<Extension> extensions,
      Gate gate,
      Observations observations,
      int queueCapacity) {
    this.runtime = runtime;
    this.opener = opener;
    this.finder = finder;
    this.extensions = extensions;
    this.gate = gate;
    this.observations = observations;
    this.queueCapacity = queueCapacity;
  }

  /** The queue that takes a request now. While the group is down, that is one which fails it. */
  RequestQueue queueFor(String listener) {
    ListenerHost running = checkRunning();
    if (running.ownsThisThread()) {
      throw new IllegalStateException(
          "a listener cannot invoke '%s', which could wait for that listener to end. Call the method"
                  .formatted(listener)
              + " directly: every rank is running the same listener.");
    }
    try {
      TemplateGeneration current = currentOrLast();
      if (!current.group.canOpenChild()) {
        throw new UnsupportedOperationException(
            "GroupTemplate needs the nuvec wire, and this group uses the mlx wire. Take the MLX"
                + " processes out of the ring, and do not set nuvec.distributed.wire to mlx.");
      }
      return current.queue;
    } catch (DistributedException down) {
      RequestQueue refusing = new RequestQueue(0, running.listeners);
      refusing.close(down);
      return refusing;
    }
  }

  /** Throws if waiting for the group would be no use to this thread. */
  public void checkInvocable(String listener) {
    if (queueFor(listener).closedBy() instanceof GroupClosedException closed) {
      throw new GroupClosedException(String.valueOf(closed.getMessage()), closed);
    }
  }

  /** Who keeps all invocations waiting, or nothing. */
  String holdUp() {
    TemplateGeneration current = latest;
    if (current == null || !current.group.isUp()) {
      return "";
    }
    List<String> silent = current.group.silentMembers();
    return silent.isEmpty() ? gate.whyClosed(current.group) : String.join(", and ", silent);
  }

  /** Null until it has started. */
  @Nullable Listeners listeners() {
    return listeners.getNow(null);
  }

  void submit(RequestQueue queue, Request request) {
    queue.add(request);
    ListenerHost running = host;
    if (running != null) {
      running.watchdog.alert();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the action.
  void whenListenersAreKnown(Consumer<Listeners> action) {
    listeners.thenAccept(action);
  }

  @Override
  public void start() {
    List<Extension> parts = extensions.stream().toList();
    if (!listeners.isDone()) {
      listeners.complete(finder.apply(parts));
    }
    gate.guard(listeners.join());
    ListenerHost running = new ListenerHost(listeners.join(), observations, gate, parts);
    running.watchdog.watch(this::sweep);
    Thread started = TemplateThreads.dispatcher(() -> serveGenerations(running));
    synchronized (this) {
      leaving = false;
      host = running;
      thread = started;
    }
    started.start();
  }

  /** Gives running invocations a moment to finish, since their callers may be on other ranks. */
  @Override
  public void stop() {
    Thread stopping = thread;
    ListenerHost running = host;
    if (stopping == null || running == null) {
      return;
    }
    // A listener may close its own context.
    boolean waits = !running.ownsThisThread();
    try {
      try {
        if (waits) {
          sayGoodbye();
        }
      } finally {
        refuseRequests();
        running.stop();
        stopping.interrupt();
      }
      if (waits) {
        stopping.join(STOP_LIMIT.toMillis());
        running.awaitStop(STOP_LIMIT);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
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
    return Phases.TEMPLATE;
  }

  private ListenerHost checkRunning() {
    ListenerHost running = host;
    if (running == null) {
      throw new GroupUnavailableException(
          "GroupTemplate is not running. Invoke after the application has started, as from an"
              + " ApplicationRunner, and before it stops.");
    }
    return running;
  }

  private boolean sweep(long now) {
    TemplateGeneration current = latest;
    if (current == null) {
      return false;
    }
    boolean anyLeft = current.queue.sweep(now);
    current.allowChangeIfIdle();
    return anyLeft;
  }

  private void sayGoodbye() throws InterruptedException {
    TemplateGeneration last;
    synchronized (this) {
      leaving = true;
      last = latest;
    }
    if (last != null) {
      last.leave(runtime.isElastic() ? GOODBYE_LIMIT : STOP_LIMIT);
    }
  }

  private synchronized void refuseRequests() {
    thread = null;
    host = null;
    if (latest != null) {
      latest.close(new GroupClosedException("this rank is shutting down"));
      latest = null;
    }
  }

  private void serveGenerations(ListenerHost running) throws InterruptedException {
    try {
      while (Thread.currentThread() == thread) {
        try {
          TemplateGeneration next = awaitGeneration();
          if (next.isOver() || next.isLeaving() || !next.group.canOpenChild()) {
            // There is nothing to do until the next generation, which may never come.
            Thread.sleep(RETRY_MILLIS);
          } else {
            next.serve(running);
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
      if (last != null && runtime.isUpOrChanging()) {
        return last;
      }
      // The next one may have come just now.
      return generation(Duration.ZERO);
    }
  }

  /** Requests wait for the next generation only while one is expected, and then fail. */
  private TemplateGeneration awaitGeneration() {
    for (var last = lastWithOpenQueue(); last != null; last = lastWithOpenQueue()) {
      try {
        return generation(Duration.ofMillis(RETRY_MILLIS));
      } catch (GroupUnavailableException e) {
        synchronized (this) {
          if (last.equals(latest) && !runtime.isUpOrChanging()) {
            last.close(e);
          }
        }
      }
    }
    return generation(LONG_WAIT);
  }

  private synchronized @Nullable TemplateGeneration lastWithOpenQueue() {
    return latest != null && latest.queue.isOpen() ? latest : null;
  }

  /** Whichever thread meets a generation first sets it up, so callers need not wait. */
  private TemplateGeneration generation(Duration wait) {
    Communicator formed = runtime.communicator(wait);
    if (formed == null) {
      throw new UnsupportedOperationException(
          "GroupTemplate cannot use a Group bean that the application implements. Use the starter's,"
              + " or mock GroupOperations.");
    }
    return generationOf(formed);
  }

  private synchronized TemplateGeneration generationOf(Communicator formed) {
    Listeners known = checkRunning().listeners;
    // A caller that was slow to get here may hold an older group than the latest.
    if (latest == null || (latest.group != formed && formed.isUp())) {
      if (leaving) {
        throw new GroupClosedException("this rank is shutting down");
      }
      if (latest != null) {
        latest.endIfDown();
      }
      TemplateGeneration last = lastWithOpenQueue();
      RequestQueue queue = last != null ? last.queue : new RequestQueue(queueCapacity, known);
      TemplateGeneration next = new TemplateGeneration(formed, queue, opener);
      next.begin();
      latest = next;
    }
    return latest;
  }
}
