package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.internal.config.Limits;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Running totals that outlive a generation, for metrics to read from any thread. The communicators
 * of a process share one, so any number of threads may record at once.
 */
public final class CallStatistics {
  private static final int OPERATIONS = Operation.values().length;

  private final AtomicLongArray calls = new AtomicLongArray(OPERATIONS);
  private final AtomicLongArray bytes = new AtomicLongArray(OPERATIONS);
  private final AtomicLongArray nanos = new AtomicLongArray(OPERATIONS);
  private final AtomicLongArray waitedNanos = new AtomicLongArray(Limits.RANKS);
  private volatile boolean enabled;

  /** Starts counting calls. It is off at first, since timing reads the clock twice a call. */
  public void enable() {
    enabled = true;
  }

  public boolean isEnabled() {
    return enabled;
  }

  /** The calls that succeeded. */
  public long calls(Operation operation) {
    return calls.get(index(operation));
  }

  /** The size of those calls' buffers, the larger one where there are two. */
  public long bytes(Operation operation) {
    return bytes.get(index(operation));
  }

  public long nanos(Operation operation) {
    return nanos.get(index(operation));
  }

  /** The time for which calls could do nothing but wait on the link to this rank. */
  public long waitedNanos(int peer) {
    return waitedNanos.get(peer);
  }

  public void recordCall(Operation operation, long size, long elapsedNanos) {
    calls.addAndGet(index(operation), 1);
    bytes.addAndGet(index(operation), size);
    nanos.addAndGet(index(operation), elapsedNanos);
  }

  void recordWait(int peer, long elapsedNanos) {
    waitedNanos.addAndGet(peer, elapsedNanos);
  }

  @SuppressWarnings("EnumOrdinal")
  private static int index(Operation operation) {
    return operation.ordinal();
  }
}
