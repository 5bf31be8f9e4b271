package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.spring.template.InvocationRejectedException;
import io.nuvec.distributed.spring.template.InvocationTimeoutException;
import io.nuvec.distributed.spring.template.RankResult;
import io.nuvec.distributed.spring.template.internal.ListenerStatistics.RequestOutcome;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An invocation on the rank where it was made. It ends only once. */
final class Request {
  private static final AtomicLong lastId = new AtomicLong();

  final long id = lastId.incrementAndGet();
  final String listener;
  final Results wanted;
  final ListenerStatistics statistics;

  /** Whether it may run before the {@link Gate} has opened. */
  final boolean passesGate;

  private final long madeAt = System.nanoTime();
  private final Content content;
  private final Duration timeout;
  private final Supplier<String> holdUp;
  private final CountDownLatch ended = new CountDownLatch(1);

  // Guarded by this.
  private boolean queued;
  private boolean started;
  private @Nullable Answers answers;
  private Runnable onEnd = () -> {};
  private RequestOutcome outcome = RequestOutcome.ERROR;
  private List<RankResult<Payload>> results = List.of();
  private @Nullable DistributedException failure;

  private volatile @Nullable Future<?> future;

  /** Whether it has waited long enough to be shed. Guarded by its queue. */
  boolean sheddable;

  /** At a time-out, {@code holdUp} says who keeps all invocations waiting, if anyone does. */
  Request(
      Content content,
      Duration timeout,
      ListenerStatistics statistics,
      boolean passesGate,
      Supplier<String> holdUp) {
    this.content = content;
    this.timeout = timeout;
    this.statistics = statistics;
    this.passesGate = passesGate;
    this.holdUp = holdUp;
    listener = content.listener();
    wanted = content.results();
  }

  /** What this rank proposes to the others now. */
  Invocation offer(int rank, long now) {
    return new Invocation(
        rank, id, waitedNanos(now), remainingNanos(now), content, content.payload().bytes().length);
  }

  String holdUp() {
    return holdUp.get();
  }

  long waitedNanos(long now) {
    return now - madeAt;
  }

  long remainingNanos(long now) {
    return timeout.toNanos() - waitedNanos(now);
  }

  synchronized void markQueued() {
    queued = true;
    statistics.queued.increment();
  }

  /** All ranks have chosen it. */
  synchronized void markStarted(Answers collected) {
    started = true;
    answers = hasEnded() ? null : collected;
    statistics.starts.increment();
    statistics.nanosQueued.add(waitedNanos(System.nanoTime()));
    leaveQueue();
  }

  synchronized boolean hasStarted() {
    return started;
  }

  boolean hasEnded() {
    return ended.getCount() == 0;
  }

  boolean await(long nanos) throws InterruptedException {
    return ended.await(nanos, TimeUnit.NANOSECONDS);
  }

  /** For a request that is not yet queued. The action runs as it ends, and must not block. */
  synchronized void deliverTo(Future<?> future, Runnable onEnd) {
    this.future = future;
    this.onEnd = onEnd;
  }

  /**
   * Only for a request that no rank can have started. This asks the future, since the caller's own
   * callbacks run before ours, and may block.
   */
  void endIfGivenUp() {
    if (future != null && future.isDone()) {
      cancel("gave it up", null);
    }
  }

  void succeed(List<RankResult<Payload>> results) {
    boolean whole = results.stream().allMatch(RankResult::isSuccess);
    end(whole ? RequestOutcome.SUCCESS : RequestOutcome.PARTIAL, results, null);
  }

  /** The exception must be this request's alone, since it takes the caller's stack trace. */
  void fail(DistributedException failure) {
    RequestOutcome kind = RequestOutcome.ERROR;
    if (failure instanceof InvocationTimeoutException) {
      kind = RequestOutcome.TIMEOUT;
    } else if (failure instanceof InvocationRejectedException) {
      kind = RequestOutcome.REJECTED;
    } else if (failure instanceof GroupUnavailableException) {
      kind = RequestOutcome.UNAVAILABLE;
    }
    end(kind, List.of(), failure);
  }

  void cancel(String why, @Nullable Throwable cause) {
    String message = "the caller of '" + listener + "' " + why;
    end(RequestOutcome.CANCELLED, List.of(), new DistributedException(message, cause));
  }

  void shed(long neededNanos) {
    String what =
        "was shed, and will not start: with those ahead of it, it would take about %d ms of its %d ms"
            .formatted(TimeUnit.NANOSECONDS.toMillis(neededNanos), timeout.toMillis());
    end(RequestOutcome.SHED, List.of(), timedOut(what, false));
  }

  void expireInQueue() {
    String what = "was still queued after %d ms, and will not start";
    fail(timedOut(what.formatted(timeout.toMillis()), false));
  }

  /** Ends it on what is known, though not every rank has answered. */
  void expireUnderWay() {
    Answers known;
    synchronized (this) {
      known = answers;
    }
    if (known != null) {
      known.conclude();
    } else {
      String what = "did not finish within %d ms, and may have run on some ranks";
      fail(timedOut(what.formatted(timeout.toMillis()), true));
    }
  }

  synchronized RequestOutcome outcome() {
    return outcome;
  }

  /** For the caller, once the request has ended. */
  synchronized List<RankResult<Payload>> results() {
    if (failure != null) {
      failure.fillInStackTrace();
      throw failure;
    }
    return results;
  }

  private InvocationTimeoutException timedOut(String what, boolean mayHaveStarted) {
    String cause = holdUp.get();
    return new InvocationTimeoutException(
        "the invocation of '"
            + listener
            + "' "
            + what
            + (cause.isEmpty() ? ". " + Failures.MORE_TIME : ": " + cause + "."),
        mayHaveStarted);
  }

  private void end(
      RequestOutcome outcome,
      List<RankResult<Payload>> results,
      @Nullable DistributedException failure) {
    Runnable action;
    synchronized (this) {
      if (hasEnded()) {
        return;
      }
      this.outcome = outcome;
      this.results = results;
      this.failure = failure;
      answers = null;
      action = onEnd;
      leaveQueue();
      statistics.count(outcome).increment();
      ended.countDown();
    }
    action.run();
  }

  private void leaveQueue() {
    if (queued) {
      queued = false;
      statistics.queued.decrement();
    }
  }
}
