package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.PersistentLoop;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The template's part in one generation of the group, and how that ends without harm to a request.
 *
 * <p>When newcomers are due, a rank offers no more requests, and lets the change happen once its
 * own invocations have ended. So no invocation is under way when all ranks have let it. A rank that
 * shuts down tells the others, and stays for what has started. In both cases the queue stays open.
 */
final class TemplateGeneration {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);
  private static final long REOPEN_PAUSE_MILLIS = 100;

  private final Communicator group;
  private final RequestQueue queue;
  private volatile boolean over;
  private volatile boolean changeIsDue;
  private volatile boolean leaving;

  // Guarded by this.
  private @Nullable Runnable allowChange;
  private boolean othersRelyOnThisRank;

  // For the dispatcher's thread.
  private @Nullable Communicator lastOpened;

  private TemplateGeneration(Communicator group, RequestQueue queue) {
    this.group = group;
    this.queue = queue;
  }

  static TemplateGeneration begin(Communicator group, RequestQueue queue) {
    TemplateGeneration generation = new TemplateGeneration(group, queue);
    generation.holdChangeUntilIdle();
    group.whenDown(generation::endIfDown);
    return generation;
  }

  Communicator group() {
    return group;
  }

  RequestQueue queue() {
    return queue;
  }

  boolean isOver() {
    return over || !queue.isOpen();
  }

  boolean isLeaving() {
    return leaving;
  }

  /** Returns once the generation is over, or this rank has said goodbye. */
  void serve(ListenerHost host) throws InterruptedException {
    Protocol protocol = new Version2Protocol(this, host);
    // Restarted here, where the last starts are still known, so that no request runs twice.
    PersistentLoop.runToCompletion(() -> serveOnNewLinks(protocol));
  }

  boolean mayOffer() {
    return !over && !changeIsDue && !leaving;
  }

  /** As {@link RequestQueue#take}, if this rank may offer a request. */
  synchronized @Nullable Request take(Predicate<String> fromLane, Predicate<Request> suitable) {
    return mayOffer() ? queue.take(fromLane, suitable) : null;
  }

  /** Must follow each end of a taken request, and each putting back. */
  void allowChangeIfIdle() {
    if (!changeIsDue) {
      return;
    }
    Runnable allow = null;
    synchronized (this) {
      if (!queue.hasTaken()) {
        allow = allowChange;
        allowChange = null;
      }
    }
    if (allow != null) {
      allow.run();
    }
  }

  /** Called before the first call on new links. False if this rank is leaving, and must not. */
  private synchronized boolean engage() {
    othersRelyOnThisRank = !leaving;
    return othersRelyOnThisRank;
  }

  /** Called once those links have ended, so no other rank's offer waits for this one. */
  private synchronized void disengage() {
    othersRelyOnThisRank = false;
    notifyAll();
  }

  /** Has the dispatcher tell the other ranks that this one leaves, and waits until they know. */
  void leave(Duration limit) throws InterruptedException {
    leaving = true;
    queue.wakeDispatcher();
    synchronized (this) {
      Deadline.after(limit).awaitOn(this, () -> !othersRelyOnThisRank);
    }
  }

  /** Idempotent, so that it is certain to have run before the next generation takes the queue. */
  void endIfDown() {
    DistributedException cause = group.health().cause().orElse(null);
    if (cause == null) {
      return;
    }
    boolean superseded = group.isSuperseded();
    synchronized (this) {
      if (!over) {
        if (superseded) {
          queue.failTaken(cause, request -> true);
        } else {
          queue.close(cause);
        }
        over = true;
      }
    }
  }

  /** For a template that stops, and so must hold no change up. */
  void close(DistributedException cause) {
    queue.close(cause);
    changeIsDue = true;
    allowChangeIfIdle();
  }

  private void serveOnNewLinks(Protocol protocol) throws InterruptedException {
    if (lastOpened != null) {
      // An error may have cut its closing short.
      lastOpened.close();
    }
    while (!isOver() && !leaving) {
      try (Communicator side = group.openChild(Communicator.UNCOUNTED_CHILD)) {
        lastOpened = side;
        if (engage()) {
          queue.onArrival(side::wake);
          protocol.serve(side);
        }
      } catch (DistributedException e) {
        endIfDown();
        if (!isOver()) {
          Thread.sleep(REOPEN_PAUSE_MILLIS);
        }
        if (!isOver()) {
          log.warn(
              "GroupTemplate's links did not come up, and it tries again. A rank may be stuck in a"
                  + " listener, or run without the template: {}",
              e.getMessage());
        }
      } finally {
        disengage();
        allowChangeIfIdle();
      }
    }
  }

  private void holdChangeUntilIdle() {
    Runnable allow =
        group.deferChange(
            () -> {
              changeIsDue = true;
              allowChangeIfIdle();
            });
    synchronized (this) {
      allowChange = allow;
    }
    allowChangeIfIdle();
  }
}
