package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.internal.collective.BackgroundCaller;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.node.Failure;
import io.nuvec.distributed.internal.watch.CallGate;
import io.nuvec.distributed.internal.watch.Watch;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The work submitted to one communicator, and the thread that runs it in order. A blocking call
 * takes its place in the same order: after what was submitted before it, and before the rest.
 */
public final class Submissions {
  /** A group that is never closed, such as one of one rank, must not keep a thread for ever. */
  private static final Duration LONGEST_IDLE = Duration.ofSeconds(10);

  private static final long PAUSE_NANOS = 200_000;
  private static final long NO_CALLER = -1;

  private final Watch watch;
  private final int rank;
  private final Consumer<@Nullable Submissions> onBacklog;
  private final Completions completions;

  // Guarded by this.
  private final Deque<Submission> queue = new ArrayDeque<>();
  private @Nullable Thread worker;
  private long submitted;
  private long finished;
  private long callsOfWorker;

  /** How many submissions come before the blocking call that waits for its turn. */
  private long aheadOfCaller = NO_CALLER;

  /** {@code onBacklog} is given this while any work is unfinished, and then null. */
  Submissions(Watch watch, Consumer<@Nullable Submissions> onBacklog) {
    this.watch = watch;
    this.onBacklog = onBacklog;
    rank = watch.wiring().rank();
    completions = new Completions(rank);
  }

  /** The communicator whose submitted work this thread runs, if any. */
  public static @Nullable Watch servedByThisThread() {
    return Thread.currentThread() instanceof Worker worker ? worker.watch() : null;
  }

  synchronized CompletableFuture<Void> add(Runnable work) {
    if (Thread.currentThread().equals(worker)) {
      throw new IllegalStateException(
          "submitted calls cannot submit more to their own group, as ranks would queue them in"
              + " different orders. Make the calls directly.");
    }
    watch.throwIfEnded();
    Submission submission = new Submission(work, watch);
    if (worker == null) {
      Thread started = new Worker();
      started.start();
      worker = started;
    }
    queue.add(submission);
    submitted++;
    onBacklog.accept(this);
    notifyAll();
    return submission;
  }

  /** As {@link Watch#enter}, once it is this thread's turn. */
  CallGate enter() {
    if (!joinQueue()) {
      return watch.enter();
    }
    try {
      Failure impatience = awaitTurn();
      if (impatience != null) {
        watch.end(impatience);
      }
      if (watch.hasEnded()) {
        awaitEndOfCall();
        throw watch.fail(Objects.requireNonNull(watch.downCause()));
      }
      return watch.enter();
    } finally {
      leaveQueue();
    }
  }

  /** Fails what has not started. What has started fails in its next call. */
  synchronized void end(Failure cause) {
    if (!queue.isEmpty()) {
      completions.abandon(List.copyOf(queue), cause, this::awaitEndOfCall);
      queue.clear();
    }
    if (worker == null) {
      completions.close();
    }
    notifyAll();
  }

  /**
   * Whoever learns that the group has ended may reuse the buffers of earlier work, so no call may
   * still be writing to them. None can begin any more.
   */
  void awaitEndOfCall() {
    if (watch.equals(servedByThisThread())) {
      return;
    }
    Deadline deadline = Deadline.after(watch.callTimeout());
    while (watch.isInCall() && !deadline.hasPassed()) {
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }

  /** False for the worker, whose turn it is already. */
  private synchronized boolean joinQueue() {
    if (Thread.currentThread().equals(worker)) {
      callsOfWorker++;
      return false;
    }
    if (aheadOfCaller != NO_CALLER) {
      throw CallGate.occupied();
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
      boolean wasInCall = watch.isInCall();
      try {
        Deadline.after(watch.callTimeout()).awaitOn(this, this::callerMayGoOn);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return watch.interrupted();
      }
      if (progress == finished + callsOfWorker && !wasInCall && !callerMayGoOn()) {
        return new Failure(
            Failure.Kind.TIMEOUT,
            rank,
            ("rank %d waited %s behind submitted work that made no call. That work must not wait"
                    + " for a thread that calls the group. If it is only slow, raise"
                    + " nuvec.distributed.call-timeout.")
                .formatted(rank, Deadline.describe(watch.callTimeout())));
      }
    }
    return null;
  }

  private boolean callerMayGoOn() {
    return finished >= aheadOfCaller || watch.hasEnded();
  }

  private void runAll() {
    for (Submission next = awaitNext(); next != null; next = awaitNext()) {
      Throwable thrown = attempt(next);
      try {
        if (thrown != null) {
          watch.abort(thrown);
        }
      } finally {
        // Before the future completes, so that whoever it wakes finds the group free.
        countFinished();
        completions.complete(next, thrown);
      }
    }
  }

  private @Nullable Throwable attempt(Submission submission) {
    try {
      while (watch.isInCall() && !watch.hasEnded()) {
        LockSupport.parkNanos(PAUSE_NANOS);
      }
      watch.throwIfEnded();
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
      onBacklog.accept(null);
    }
    notifyAll();
  }

  /** Null once this thread is no longer the worker. */
  private synchronized @Nullable Submission awaitNext() {
    Deadline idle = Deadline.after(LONGEST_IDLE);
    while (queue.isEmpty() ? !idle.hasPassed() && !watch.hasEnded() : finished == aheadOfCaller) {
      try {
        wait(LONGEST_IDLE.toMillis());
      } catch (InterruptedException e) {
        // Only the end of the group stops this thread, or futures would be left incomplete.
      }
    }
    if (queue.isEmpty()) {
      worker = null;
      if (watch.hasEnded()) {
        completions.close();
      }
    }
    return queue.poll();
  }

  private final class Worker extends BackgroundCaller {
    Worker() {
      super(Submissions.this::runAll, "nuvec-submit-" + rank);
      // It ends this way only if the heap is full, and then nothing may wait for it.
      setUncaughtExceptionHandler((thread, thrown) -> watch.abort(thrown));
    }

    Watch watch() {
      return watch;
    }
  }
}
