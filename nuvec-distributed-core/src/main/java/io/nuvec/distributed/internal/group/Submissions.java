package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.internal.engine.BackgroundCaller;
import io.nuvec.distributed.internal.monitor.Failure;
import io.nuvec.distributed.internal.monitor.Monitor;
import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The work submitted to one communicator, and the thread that runs it in order. A blocking call
 * takes its place in the same order: after what was submitted before it, and before the rest.
 */
public final class Submissions {
  /** A group that is never closed, such as one of one rank, must not keep a thread for ever. */
  private static final Duration LONGEST_IDLE = Duration.ofSeconds(10);

  private static final long NO_CALLER = -1;

  private final Monitor monitor;
  private final int rank;
  private final Completions completions = new Completions();

  /** Whether any work is unfinished. It is all that a blocking call reads of this class. */
  private volatile boolean backlog;

  // Guarded by this.
  private final Deque<Submission> queue = new ArrayDeque<>();
  private @Nullable Thread worker;
  private long submitted;
  private long finished;
  private long callsOfWorker;

  /** How many submissions come before the blocking call that waits for its turn. */
  private long aheadOfCaller = NO_CALLER;

  Submissions(Monitor monitor) {
    this.monitor = monitor;
    rank = monitor.wiring().rank();
  }

  /** The communicator whose submitted work this thread runs, if any. */
  public static @Nullable Monitor servedByThisThread() {
    return Thread.currentThread() instanceof Worker worker ? worker.monitor() : null;
  }

  synchronized CompletableFuture<Void> add(Runnable work) {
    if (Thread.currentThread().equals(worker)) {
      throw new IllegalStateException(
          "submitted calls cannot submit more to their own group, as ranks would queue them in"
              + " different orders. Make the calls directly.");
    }
    monitor.throwIfEnded();
    Submission submission = new Submission(work, monitor);
    if (worker == null) {
      Thread started = new Worker();
      started.start();
      worker = started;
    }
    queue.add(submission);
    submitted++;
    backlog = true;
    notifyAll();
    return submission;
  }

  /**
   * Gives this thread the links once it is its turn, until {@link #leave}.
   *
   * <p>A caller takes the gate and then looks for work again, while the worker sees work and then
   * looks at the gate. So if a call races a submission, at least one of them sees the other, and
   * waits.
   */
  void enter() {
    if (!backlog && enterUnlessEnded()) {
      if (!backlog) {
        return;
      }
      leave();
    }
    enterInTurn();
  }

  void leave() {
    monitor.leave();
    if (backlog) {
      synchronized (this) {
        notifyAll();
      }
    }
  }

  /** Fails what has not started. What has started fails in its next call. */
  synchronized void end(Failure cause) {
    for (Submission queued = queue.peek(); queued != null; queued = queue.peek()) {
      completions.add(
          queued,
          () -> {
            awaitEndOfCall();
            return cause.toException();
          });
      queue.remove();
    }
    notifyAll();
  }

  /**
   * Whoever learns that the group has ended may reuse the buffers of earlier work, so no call may
   * still be writing to them. None can begin any more.
   */
  synchronized void awaitEndOfCall() {
    if (!Thread.currentThread().equals(worker)) {
      Deadline.after(monitor.callTimeout())
          .awaitUninterruptiblyOn(this, () -> !backlog || !monitor.isInCall());
    }
  }

  private void enterInTurn() {
    if (!joinQueue()) {
      enterAsWorker();
      return;
    }
    try {
      Failure impatience = awaitTurn();
      if (impatience != null) {
        monitor.end(impatience);
      }
      if (monitor.hasEnded()) {
        awaitEndOfCall();
        throw monitor.fail(Objects.requireNonNull(monitor.downCause()));
      }
      if (!enterUnlessEnded()) {
        throw occupied();
      }
    } finally {
      leaveQueue();
    }
  }

  private void enterAsWorker() {
    while (!enterUnlessEnded()) {
      awaitFreeGate();
    }
  }

  /**
   * Looks for the end after taking the gate, so that no call begins once {@link #awaitEndOfCall}
   * has returned.
   */
  private boolean enterUnlessEnded() {
    boolean entered = monitor.tryEnter();
    if (entered && monitor.hasEnded()) {
      leave();
      entered = false;
    }
    if (!entered) {
      monitor.throwIfEnded();
    }
    return entered;
  }

  /** A call that has the gate has a time limit of its own. */
  private synchronized void awaitFreeGate() {
    while (monitor.isInCall() && !monitor.hasEnded()) {
      Deadline.after(monitor.callTimeout())
          .awaitUninterruptiblyOn(this, () -> !monitor.isInCall() || monitor.hasEnded());
    }
  }

  private static IllegalStateException occupied() {
    return new IllegalStateException(
        "another thread is in a call on this group. Ranks pair calls by their order, so make them"
            + " from one thread at a time, or let GroupTemplate order them.");
  }

  /** False for the worker, whose turn it is already. */
  private synchronized boolean joinQueue() {
    if (Thread.currentThread().equals(worker)) {
      callsOfWorker++;
      return false;
    }
    if (aheadOfCaller != NO_CALLER) {
      throw occupied();
    }
    aheadOfCaller = submitted;
    return true;
  }

  private synchronized void leaveQueue() {
    aheadOfCaller = NO_CALLER;
    notifyAll();
  }

  /** Returns why the wait was given up, if it was. A call under way has a time limit of its own. */
  private synchronized @Nullable Failure awaitTurn() {
    while (!callerMayGoOn()) {
      long progress = finished + callsOfWorker;
      boolean wasInCall = monitor.isInCall();
      try {
        Deadline.after(monitor.callTimeout()).awaitOn(this, this::callerMayGoOn);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return monitor.interrupted();
      }
      if (progress == finished + callsOfWorker && !wasInCall && !callerMayGoOn()) {
        return new Failure(
            Failure.Kind.TIMEOUT,
            rank,
            ("%s waited %s behind submitted work that made no call. That work must not wait"
                    + " for a thread that calls the group. If it is only slow, raise"
                    + " nuvec.distributed.call-timeout.")
                .formatted(monitor.ownName(), Deadline.describe(monitor.callTimeout())));
      }
    }
    return null;
  }

  private boolean callerMayGoOn() {
    return finished >= aheadOfCaller || monitor.hasEnded();
  }

  private void runAll() {
    for (Submission next = awaitNext(); next != null; next = awaitNext()) {
      Throwable thrown = attempt(next);
      try {
        if (thrown != null) {
          monitor.abort(thrown);
        }
      } finally {
        // Before the future completes, so that whoever it wakes finds the group free.
        countFinished();
        completions.add(next, () -> thrown);
      }
    }
  }

  private @Nullable Throwable attempt(Submission submission) {
    try {
      awaitFreeGate();
      monitor.throwIfEnded();
      submission.run();
      return null;
    } catch (Throwable thrown) {
      return thrown;
    } finally {
      // An interrupt was meant for that work alone.
      Thread.interrupted();
    }
  }

  private synchronized void countFinished() {
    if (++finished == submitted) {
      backlog = false;
    }
    notifyAll();
  }

  /** Null once this thread is no longer the worker. */
  private synchronized @Nullable Submission awaitNext() {
    Deadline idle = Deadline.after(LONGEST_IDLE);
    while (queue.isEmpty() ? !idle.hasPassed() && !monitor.hasEnded() : finished == aheadOfCaller) {
      try {
        wait(LONGEST_IDLE.toMillis());
      } catch (InterruptedException e) {
        // Only the end of the group stops this thread, or futures would be left incomplete.
      }
    }
    if (queue.isEmpty()) {
      worker = null;
    }
    return queue.poll();
  }

  private final class Worker extends BackgroundCaller {
    Worker() {
      super(Submissions.this::runAll, "nuvec-submit-" + rank);
      // It ends this way only if the heap is full, and then nothing may wait for it.
      setUncaughtExceptionHandler((thread, thrown) -> monitor.abort(thrown));
    }

    Monitor monitor() {
      return monitor;
    }
  }
}
