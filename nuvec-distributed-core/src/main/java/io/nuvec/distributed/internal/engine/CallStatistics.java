package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.internal.config.Limits;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntUnaryOperator;

/**
 * Running totals that outlive a generation, for metrics to read from any thread. The communicators
 * of a process share one, so any number of threads may record at once.
 */
public final class CallStatistics {

  private final AtomicLongArray calls;
  private final AtomicLongArray bytes;
  private final AtomicLongArray nanos;
  private final AtomicLongArray waitedNanos;
  private final IntUnaryOperator rankInWholeGroup;

  private final AtomicBoolean enabled;

  public CallStatistics() {
    calls = new AtomicLongArray(Operation.CODES);
    bytes = new AtomicLongArray(Operation.CODES);
    nanos = new AtomicLongArray(Operation.CODES);
    waitedNanos = new AtomicLongArray(Limits.RANKS);
    rankInWholeGroup = IntUnaryOperator.identity();
    enabled = new AtomicBoolean();
  }

  private CallStatistics(CallStatistics whole, List<Integer> ranks) {
    calls = whole.calls;
    bytes = whole.bytes;
    nanos = whole.nanos;
    waitedNanos = whole.waitedNanos;
    rankInWholeGroup = ranks::get;
    enabled = whole.enabled;
  }

  /** The same totals, for a sub-group of these ranks to record in by its own numbers. */
  public CallStatistics among(List<Integer> ranks) {
    return new CallStatistics(this, ranks);
  }

  /** Starts counting calls. It is off at first, since timing reads the clock twice a call. */
  public void enable() {
    enabled.set(true);
  }

  public boolean isEnabled() {
    return enabled.get();
  }

  /** The calls that succeeded. */
  public long calls(Operation operation) {
    return calls.get(operation.code());
  }

  /** The size of those calls' buffers, the larger one where there are two. */
  public long bytes(Operation operation) {
    return bytes.get(operation.code());
  }

  public long nanos(Operation operation) {
    return nanos.get(operation.code());
  }

  /** The time for which calls could do nothing but wait on the link to this rank. */
  public long waitedNanos(int peer) {
    return waitedNanos.get(peer);
  }

  public void recordCall(int code, long size, long elapsedNanos) {
    calls.addAndGet(code, 1);
    bytes.addAndGet(code, size);
    nanos.addAndGet(code, elapsedNanos);
  }

  void recordWait(int peer, long elapsedNanos) {
    waitedNanos.addAndGet(rankInWholeGroup.applyAsInt(peer), elapsedNanos);
  }
}
