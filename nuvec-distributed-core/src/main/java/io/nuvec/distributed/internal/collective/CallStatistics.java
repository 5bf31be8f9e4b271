package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.internal.config.Limits;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Running totals that outlive a generation, for metrics to read from any thread. Only the thread in
 * a call writes, so recording costs plain stores.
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
    add(calls, index(operation), 1);
    add(bytes, index(operation), size);
    add(nanos, index(operation), elapsedNanos);
  }

  void recordWait(int peer, long elapsedNanos) {
    add(waitedNanos, peer, elapsedNanos);
  }

  @SuppressWarnings("EnumOrdinal")
  private static int index(Operation operation) {
    return operation.ordinal();
  }

  private static void add(AtomicLongArray totals, int index, long amount) {
    totals.setRelease(index, totals.getPlain(index) + amount);
  }
}
