package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.spring.template.Invocation.Results;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** An invocation on the rank where it was made, with the caller that waits. It ends only once. */
final class Request {
  private static final AtomicLong lastId = new AtomicLong();

  private final long id = lastId.incrementAndGet();
  private final long madeAt = System.nanoTime();
  private final String listener;
  private final byte[] payload;
  private final Results wanted;
  private final Duration timeout;
  private final CountDownLatch ended = new CountDownLatch(1);
  private List<byte[]> results = List.of();
  private @Nullable DistributedException failure;

  Request(String listener, byte[] payload, Results wanted, Duration timeout) {
    this.listener = listener;
    this.payload = payload;
    this.wanted = wanted;
    this.timeout = timeout;
  }

  long id() {
    return id;
  }

  String listener() {
    return listener;
  }

  /** What this rank proposes to the others now. */
  Invocation offer(int rank) {
    long waited = System.nanoTime() - madeAt;
    return new Invocation(rank, id, waited, timeout.toNanos() - waited, wanted, listener, payload);
  }

  long remainingNanos() {
    return timeout.toNanos() - (System.nanoTime() - madeAt);
  }

  boolean hasEnded() {
    return ended.getCount() == 0;
  }

  /** Waits for the end, and returns false if the deadline comes first. */
  boolean await() throws InterruptedException {
    return ended.await(remainingNanos(), TimeUnit.NANOSECONDS);
  }

  synchronized void succeed(List<byte[]> results) {
    if (!hasEnded()) {
      this.results = results;
      ended.countDown();
    }
  }

  /** The exception must be this request's alone, since it takes the caller's stack trace. */
  synchronized void fail(DistributedException failure) {
    if (!hasEnded()) {
      this.failure = failure;
      ended.countDown();
    }
  }

  void expire(boolean mayHaveStarted) {
    String what =
        mayHaveStarted
            ? "did not finish within %d ms, and may have run on some ranks"
            : "was still queued after %d ms, and will not start";
    fail(
        new InvocationTimeoutException(
            "the invocation of '%s' %s. %s"
                .formatted(listener, what.formatted(timeout.toMillis()), Failures.MORE_TIME),
            mayHaveStarted));
  }

  /** For the caller, once the request has ended. */
  synchronized List<byte[]> outcome() {
    if (failure != null) {
      failure.fillInStackTrace();
      throw failure;
    }
    return results;
  }
}
