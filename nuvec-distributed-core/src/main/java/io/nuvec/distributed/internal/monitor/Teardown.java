package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.util.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The way from the end of a communicator to the release of all it holds. No stage blocks, so that
 * one thread can take many communicators through them, and keep up its heartbeats meanwhile.
 */
final class Teardown {
  /** The time between two looks at a stage that is not done. */
  static final Duration PAUSE = Duration.ofMillis(1);

  private static final Logger log = LoggerFactory.getLogger(Teardown.class);

  /** Beyond the wait for peers: for a call to notice the end, and for closing. */
  private static final Duration SLACK = Duration.ofMillis(1250);

  private static final Stage[] STAGES = Stage.values();

  private final Monitor monitor;
  private final CountDownLatch released = new CountDownLatch(1);
  private Runnable release = () -> {};
  private volatile Stage stage = Stage.ANNOUNCING_FAILURE;
  private Deadline deadline = Deadline.after(Duration.ZERO);
  private Deadline timeToConfirm = deadline;

  Teardown(Monitor monitor) {
    this.monitor = monitor;
  }

  void finishWith(Runnable action) {
    release = action;
  }

  boolean hasReached(Stage other) {
    return stage.compareTo(other) >= 0;
  }

  void await() {
    Deadline.after(monitor.shutdownNotice().patience().plus(SLACK)).awaitUninterruptibly(released);
  }

  /** Goes as far as it can now, and returns whether anything is left to do. */
  @SuppressWarnings("EnumOrdinal")
  boolean advance(Failure cause) {
    while (stage != Stage.RELEASED) {
      if (!attempt(cause)) {
        return true;
      }
      stage = STAGES[stage.ordinal() + 1];
    }
    released.countDown();
    return false;
  }

  /**
   * A lack of memory passes, so that stage is tried again. Any other fault must not stop the rest.
   */
  private boolean attempt(Failure cause) {
    try {
      return finishStage(cause);
    } catch (RuntimeException | LinkageError | AssertionError e) {
      log.error("rank {} could not end its group in good order", monitor.wiring.rank(), e);
      return true;
    }
  }

  private boolean finishStage(Failure cause) {
    ShutdownNotice notice = monitor.shutdownNotice();
    boolean orderly = cause.isOrderly();
    return switch (stage) {
      case ANNOUNCING_FAILURE -> {
        deadline = Deadline.after(orderly ? notice.patience() : Channel.HANG_UP_LIMIT);
        if (!orderly) {
          notice.announceFailure(cause);
        }
        yield true;
      }
      case AWAITING_CALL -> {
        monitor.exchange.wake();
        yield monitor.gate.retire();
      }
      // Their goodbyes travel on this one's connections, which its own goodbye closes.
      case AWAITING_CHILDRENS_GOODBYES ->
          !orderly || monitor.children.allHaveReached(Stage.DRAINING) || isOutOfTime();
      case ANNOUNCING_LEAVING -> {
        if (orderly) {
          notice.announceLeaving(cause);
          timeToConfirm = Deadline.after(Channel.HANG_UP_LIMIT);
        }
        yield true;
      }
      case AWAITING_CONFIRMATION -> notice.isConfirmed() || isOutOfTime();
      case DRAINING -> !orderly || linksAreDrained() || isOutOfTime();
      case AWAITING_CHILDREN -> monitor.children.allHaveReached(Stage.RELEASED);
      case CLOSING_LINKS -> {
        monitor.exchange.close();
        yield true;
      }
      case RELEASING, RELEASED -> {
        release.run();
        yield true;
      }
    };
  }

  private boolean isOutOfTime() {
    return deadline.hasPassed() && timeToConfirm.hasPassed();
  }

  private boolean linksAreDrained() {
    boolean all = true;
    for (Link link : monitor.wiring.links()) {
      try {
        all &= link.drain();
      } catch (IOException e) {
        // A broken link has nothing left to lose.
      }
    }
    return all;
  }

  /** In order. */
  enum Stage {
    ANNOUNCING_FAILURE,
    AWAITING_CALL,
    AWAITING_CHILDRENS_GOODBYES,
    ANNOUNCING_LEAVING,
    AWAITING_CONFIRMATION,
    DRAINING,
    AWAITING_CHILDREN,
    CLOSING_LINKS,
    RELEASING,
    RELEASED
  }
}
