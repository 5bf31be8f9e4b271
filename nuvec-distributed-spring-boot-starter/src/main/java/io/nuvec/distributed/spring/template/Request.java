package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.spring.template.Invocation.Results;
import io.nuvec.distributed.spring.template.ListenerStatistics.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** An invocation on the rank where it was made. It ends only once. */
final class Request {
  private static final AtomicLong lastId = new AtomicLong();

  private final long id = lastId.incrementAndGet();
  private final long madeAt = System.nanoTime();
  private final String listener;
  private final Payload payload;
  private final Results wanted;
  private final Duration timeout;
  private final Map<String, String> headers;
  private final ListenerStatistics statistics;
  private final CountDownLatch ended = new CountDownLatch(1);

  // Guarded by this.
  private boolean queued;
  private boolean started;
  private @Nullable Answers answers;
  private Runnable onEnd = () -> {};
  private BooleanSupplier givenUp = () -> false;
  private Outcome outcome = Outcome.ERROR;
  private List<RankResult<Payload>> results = List.of();
  private @Nullable DistributedException failure;

  // For its queue, and guarded by that.
  boolean vetted;

  Request(
      String listener,
      Payload payload,
      Results wanted,
      Duration timeout,
      Map<String, String> headers,
      ListenerStatistics statistics) {
    this.listener = listener;
    this.payload = payload;
    this.wanted = wanted;
    this.timeout = timeout;
    this.headers = headers;
    this.statistics = statistics;
  }

  long id() {
    return id;
  }

  String listener() {
    return listener;
  }

  Results wanted() {
    return wanted;
  }

  ListenerStatistics statistics() {
    return statistics;
  }

  /** What this rank proposes to the others now. */
  Invocation offer(int rank, long now) {
    return new Invocation(
        rank,
        id,
        waitedNanos(now),
        remainingNanos(now),
        wanted,
        listener,
        payload,
        payload.bytes().length,
        headers);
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

  /** All ranks have chosen it. Wire version 1 has no answers to collect. */
  synchronized void markStarted(@Nullable Answers collected) {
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

  /** Set before it is queued. The action runs on a thread of the protocol, and must not block. */
  synchronized void onEnd(Runnable action) {
    onEnd = action;
  }

  /** Set before it is queued. */
  synchronized void giveUpWhen(BooleanSupplier condition) {
    givenUp = condition;
  }

  /** Only for a request that no rank can have started. */
  void endIfGivenUp() {
    if (isGivenUp()) {
      cancel("gave it up", null);
    }
  }

  void succeed(List<RankResult<Payload>> results) {
    boolean whole = results.stream().allMatch(RankResult::isSuccess);
    end(whole ? Outcome.SUCCESS : Outcome.PARTIAL, results, null);
  }

  /** The exception must be this request's alone, since it takes the caller's stack trace. */
  void fail(DistributedException failure) {
    Outcome kind = Outcome.ERROR;
    if (failure instanceof InvocationTimeoutException) {
      kind = Outcome.TIMEOUT;
    } else if (failure instanceof InvocationRejectedException) {
      kind = Outcome.REJECTED;
    } else if (failure instanceof GroupUnavailableException) {
      kind = Outcome.UNAVAILABLE;
    }
    end(kind, List.of(), failure);
  }

  void cancel(String why, @Nullable Throwable cause) {
    String message = "the caller of '" + listener + "' " + why;
    end(Outcome.CANCELLED, List.of(), new DistributedException(message, cause));
  }

  void shed(long neededNanos) {
    String what =
        "was shed, and will not start: with those ahead of it, it would take about %d ms of its %d ms"
            .formatted(TimeUnit.NANOSECONDS.toMillis(neededNanos), timeout.toMillis());
    end(Outcome.SHED, List.of(), timedOut(what, false));
  }

  void expireInQueue() {
    fail(
        timedOut(
            "was still queued after " + timeout.toMillis() + " ms, and will not start", false));
  }

  /** Ends it on what is known, though not every rank has said how it fared. */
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

  synchronized Outcome outcome() {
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

  private synchronized boolean isGivenUp() {
    return givenUp.getAsBoolean();
  }

  private InvocationTimeoutException timedOut(String what, boolean mayHaveStarted) {
    return new InvocationTimeoutException(
        "the invocation of '" + listener + "' " + what + ". " + Failures.MORE_TIME, mayHaveStarted);
  }

  private void end(
      Outcome outcome, List<RankResult<Payload>> results, @Nullable DistributedException failure) {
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
