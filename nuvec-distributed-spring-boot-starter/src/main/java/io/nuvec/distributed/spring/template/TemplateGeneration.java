package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.group.FormedGroup;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The template's part in one generation of the group, and how that ends without harm to a request.
 *
 * <p>When newcomers are due, a rank offers no more requests, and lets the change happen once its
 * own invocation has ended. So no invocation is under way when all ranks have let it. A rank that
 * shuts down tells the others in a round of its own. In both cases the queue stays open.
 */
final class TemplateGeneration {
  private final FormedGroup group;
  private final RequestQueue queue;
  private volatile boolean over;
  private volatile boolean changeIsDue;
  private volatile boolean leaving;

  // Guarded by this.
  private @Nullable Runnable allowChange;
  private boolean othersRelyOnThisRank;

  private TemplateGeneration(FormedGroup group, RequestQueue queue) {
    this.group = group;
    this.queue = queue;
  }

  static TemplateGeneration begin(FormedGroup group, RequestQueue queue) {
    TemplateGeneration generation = new TemplateGeneration(group, queue);
    generation.holdChangeUntilIdle();
    group.whenDown(generation::endIfDown);
    return generation;
  }

  FormedGroup group() {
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

  /** The request that this rank offers next, if it has one and may offer it. */
  synchronized @Nullable Request take() {
    return over || changeIsDue || leaving ? null : queue.take();
  }

  /** Must follow each end of a taken request, and each putting back. */
  void allowChangeIfIdle() {
    if (!changeIsDue) {
      return;
    }
    Runnable allow = null;
    synchronized (this) {
      if (queue.taken() == null) {
        allow = allowChange;
        allowChange = null;
      }
    }
    if (allow != null) {
      allow.run();
    }
  }

  /** Called before the first call on new links. False if this rank is leaving, and must not. */
  synchronized boolean engage() {
    othersRelyOnThisRank = !leaving;
    return othersRelyOnThisRank;
  }

  /** Called once those links have ended, so no other rank's offer waits for this one. */
  synchronized void disengage() {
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
          queue.failTaken(cause);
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
