package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.spring.template.GroupTemplate;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The template's part in one generation of the group, and how that ends without harm to a request.
 *
 * <p>When a join is due, a rank offers no more requests, and allows the join once its own
 * invocations have ended. So none is under way when all ranks have allowed it. A rank that shuts
 * down tells the others, and stays for what has started. In both cases the queue passes to the next
 * generation.
 */
final class TemplateGeneration {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);
  private static final long REOPEN_PAUSE_MILLIS = 100;

  final Communicator group;
  final RequestQueue queue;
  private final Links.Opener opener;
  private volatile boolean over;
  private volatile boolean changeIsDue;
  private volatile boolean leaving;

  // Guarded by this.
  private @Nullable Runnable allowChange;
  private boolean inRounds;

  // For the dispatcher's thread.
  private final LastStarts lastStarts;
  private @Nullable Links lastOpened;

  TemplateGeneration(Communicator group, RequestQueue queue, Links.Opener opener) {
    this.group = group;
    this.queue = queue;
    this.opener = opener;
    lastStarts = new LastStarts(queue);
  }

  /** Holds a join up until this rank is idle, and notices the generation's end. */
  void begin() {
    Runnable allow = group.deferChange(this::expectChange);
    synchronized (this) {
      allowChange = allow;
    }
    allowChangeIfIdle();
    group.whenDown(this::endIfDown);
  }

  Links open(long id) {
    return opener.open(group, id);
  }

  boolean isOver() {
    return over || !queue.isOpen();
  }

  boolean isLeaving() {
    return leaving;
  }

  /** Opens links, and has rounds on them until they fail, the generation ends, or a rank leaves. */
  void serve(ListenerHost host) throws InterruptedException {
    if (lastOpened != null) {
      // An error may have cut its closing short.
      lastOpened.close();
    }
    try (Links links = open(Communicator.UNCOUNTED_CHILD)) {
      lastOpened = links;
      if (joinRounds()) {
        queue.onArrival(links::wake);
        runRounds(new RoundContext(this, host, links, new Outbox(links)));
      }
    } catch (DistributedException e) {
      endIfDown();
      if (!isOver()) {
        Thread.sleep(REOPEN_PAUSE_MILLIS);
      }
      if (!isOver()) {
        host.gate.linksDidNotComeUp(group);
        log.warn(
            "GroupTemplate's links did not come up, and it tries again. A rank may be stuck in a"
                + " listener, or run without the template: {}",
            e.getMessage());
      }
    } finally {
      synchronized (this) {
        inRounds = false;
        notifyAll();
      }
      allowChangeIfIdle();
    }
  }

  boolean mayOffer() {
    return !over && !changeIsDue && !leaving;
  }

  /** As {@link RequestQueue#take}, if this rank may offer a request. */
  synchronized @Nullable Request take(Predicate<String> fromPool, Predicate<Request> suitable) {
    return mayOffer() ? queue.take(fromPool, suitable) : null;
  }

  /** Call this whenever a taken request has ended, or has been put back. */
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

  /** Has the dispatcher tell the other ranks that this one leaves, and waits until they know. */
  void leave(Duration limit) throws InterruptedException {
    leaving = true;
    queue.wakeDispatcher();
    synchronized (this) {
      Deadline.after(limit).awaitOn(this, () -> !inRounds);
    }
  }

  /** May be repeated. The dispatcher calls it too, before the next generation takes the queue. */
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

  /** Fails all requests, and holds no join up any longer. */
  void close(DistributedException cause) {
    queue.close(cause);
    expectChange();
  }

  private void expectChange() {
    changeIsDue = true;
    allowChangeIfIdle();
  }

  /** Returns false if this rank is leaving, and so must not. */
  private synchronized boolean joinRounds() {
    inRounds = !leaving;
    return inRounds;
  }

  private void runRounds(RoundContext context) throws InterruptedException {
    try (Rounds rounds = new Rounds(context, lastStarts)) {
      new DriverLock(context, rounds).drive();
    } catch (ProtocolException | RuntimeException | Error e) {
      lastStarts.linksFailed(context.links().fail(e));
      log.debug("replacing GroupTemplate's links", e);
    }
  }
}
