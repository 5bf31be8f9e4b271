package io.nuvec.distributed.spring.template.internal;

import io.micrometer.observation.Observation;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.spring.template.GroupTemplate;
import io.nuvec.distributed.spring.template.internal.Answer.Outcome;
import io.nuvec.distributed.spring.template.internal.Event.Answered;
import io.nuvec.distributed.spring.template.internal.Event.Ended;
import io.nuvec.distributed.spring.template.internal.Event.Stuck;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One invocation's listener on this rank. It is held to its deadline, and tells all ranks how it
 * went.
 */
final class Run implements Watchdog.Watched {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);
  private static final long STUCK_AFTER_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  final Invocation invocation;
  final Pool pool;
  private final RoundContext context;
  private final Listeners listeners;
  private final int slot;
  private final int rank;
  private final long deadline;

  /** Null if no rank's listener takes a {@code Group}. */
  private final @Nullable ListenerGroup group;

  // Guarded by this.
  private @Nullable Thread thread;
  private @Nullable Answer failure;
  private boolean overdue;
  private boolean saidStuck;
  private boolean stopped;
  private boolean ended;

  Run(RoundContext context, Invocation invocation, Slot slot) {
    this.context = context;
    this.invocation = invocation;
    this.slot = slot.index;
    pool = slot.pool;
    listeners = context.host().listeners;
    rank = context.rank();
    deadline = System.nanoTime() + invocation.remainingNanos();
    Links links = slot.links.get();
    group =
        links == null ? null : new ListenerGroup(links, invocation.listener(), this::checkDeadline);
  }

  /** Runs the listener on this thread, and leaves word of its end in the outbox. */
  void execute() {
    try {
      context.links().runOrFail(() -> report(observeListener()));
    } finally {
      context.host().release(this);
    }
  }

  /** That rank makes no more calls in this invocation. */
  synchronized void peerEnded(int peer, Answer answer, Links.Usage usage) {
    if (group != null && !ended) {
      group.peerEnded(peer, answer, usage);
    }
  }

  /** That rank is stuck in an earlier invocation, so no call can work. */
  void peerIsAbsent(int peer) {
    if (group != null) {
      String why = context.nameOf(peer) + " is still in an earlier invocation, and makes no calls";
      group.refuseCalls(Answer.callFailed(peer, why));
    }
  }

  @Override
  public boolean tick(long now) {
    checkDeadline();
    synchronized (this) {
      if (!ended && group != null) {
        group.abortUnmatchedCall();
      }
      if (!ended && overdue && !saidStuck && now - deadline > STUCK_AFTER_NANOS) {
        saidStuck = true;
        context.outbox().post(new Stuck(slot));
      }
    }
    return true;
  }

  /** For a shutdown. */
  synchronized void stop() {
    stopped = true;
    interrupt();
  }

  /** Gives the listener's result, if it ran and has one that is wanted. */
  private Payload observeListener() {
    try {
      if (begin()) {
        String tag = listeners.statisticsOf(invocation.listener()).listener;
        Observation observation =
            context
                .host()
                .observations
                .ofListener(invocation, tag, rank, context.generation().group.members());
        return Objects.requireNonNull(observation.observe(() -> callListener(observation)));
      }
    } catch (RuntimeException fromObservationHandler) {
      threw(fromObservationHandler);
    } finally {
      end();
    }
    return Payload.NULL;
  }

  private Payload callListener(Observation observation) {
    Payload result = Payload.NULL;
    Throwable thrown = null;
    try {
      result = listeners.run(invocation, rank, group == null ? null : group.handle());
    } catch (Throwable e) {
      thrown = e;
    }
    end();
    if (group != null && group.isInCall()) {
      thrown = new IllegalStateException("it returned while another thread was using its Group");
    }
    if (thrown != null) {
      threw(thrown);
      observation.error(thrown);
    }
    return result;
  }

  private boolean begin() {
    checkDeadline();
    synchronized (this) {
      if (stopped) {
        throw new GroupClosedException(context.nameOf(rank) + " is shutting down");
      }
      thread = overdue ? null : Thread.currentThread();
      return !overdue;
    }
  }

  private void end() {
    checkDeadline();
    synchronized (this) {
      ended = true;
      thread = null;
    }
    if (group != null) {
      group.close();
    }
    // The interrupt was for the listener. A shutdown also stops the executor, so it is not lost.
    Thread.interrupted();
  }

  /** After a failed call, that call is the failure: the listener most likely just passes it on. */
  private void threw(Throwable thrown) {
    synchronized (this) {
      failure = group == null ? null : group.failure();
      if (overdue || (failure != null && !failure.isCausedBy(thrown))) {
        return;
      }
      String why =
          "listener '"
              + invocation.listener()
              + "' failed on "
              + context.nameOf(rank)
              + ": "
              + thrown;
      failure = new Answer(Outcome.THREW, rank, why, Payload.NULL, thrown);
    }
    log.warn("listener '{}' failed on {}", invocation.listener(), context.nameOf(rank), thrown);
  }

  /** Once the deadline has passed, answers in the listener's place, and tries to end it. */
  private void checkDeadline() {
    if (System.nanoTime() - deadline <= 0) {
      return;
    }
    String why = Failures.overran(invocation.listener(), context.nameOf(rank));
    synchronized (this) {
      if (overdue || ended) {
        return;
      }
      Outcome outcome = thread == null ? Outcome.BUSY : Outcome.SLOW;
      if (group != null && group.expire(Answer.callFailed(rank, why))) {
        outcome = Outcome.WAITING;
      }
      context.outbox().post(new Answered(slot, Answer.late(outcome), false));
      overdue = true;
      interrupt();
    }
    log.warn(why);
  }

  /** Never this thread: a listener may close its own context, or find the deadline in a call. */
  private void interrupt() {
    if (thread != null
        && thread != Thread.currentThread()
        && listeners.isInterruptible(invocation.listener())) {
      thread.interrupt();
    }
  }

  private synchronized void report(Payload result) {
    Links.Usage usage =
        group == null
            ? Links.Usage.NONE
            : group.finish(Objects.requireNonNullElse(failure, Answer.late(Outcome.WAITING)));
    Event end = new Ended(slot, usage);
    Event answer = new Answered(slot, answer(result), invocation.results().areShared());
    context.outbox().add(overdue ? List.of(end) : List.of(answer, end));
  }

  private Answer answer(Payload result) {
    if (failure != null) {
      return failure;
    }
    // For partial results, a listener may catch the failure of a call, and return what it has.
    Answer caught = group == null ? null : group.failure();
    return caught == null
            || (caught.outcome() == Outcome.CALL_FAILED && invocation.results() == Results.SETTLED)
        ? Answer.returned(result)
        : caught;
  }
}
