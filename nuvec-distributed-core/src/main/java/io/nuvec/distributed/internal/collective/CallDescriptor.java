package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.jit.Uninlined;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * One operation on one group: the arguments of the call under way, their checks, and the schedules.
 * Every call of that operation reuses the instance, so only the thread that holds the group's gate
 * may touch it. A subclass's {@code with} method only stores the arguments, and must not throw.
 */
public abstract class CallDescriptor {
  private static MethodHandle perform = Uninlined.method(MethodHandles.lookup(), "perform");

  final Collectives group;
  final Exchange exchange;
  final Topology topology;
  final int rank;
  final int size;

  private final Operation operation;
  private final Deque<FunnelGroup> targets = new ArrayDeque<>();

  CallDescriptor(Operation operation, Collectives group) {
    this.operation = operation;
    this.group = group;
    exchange = group.exchange;
    topology = group.topology;
    rank = group.wiring.rank();
    size = group.wiring.size();
  }

  public final Operation operation() {
    return operation;
  }

  /**
   * Checks the arguments, begins the call in the sequence, and does this rank's part.
   *
   * @return the size of the call's data in bytes, for the statistics
   */
  public abstract long perform(CallSequence sequence);

  /** Keeps each operation's code out of the caller's, which all operations share. */
  public final long performUninlined(CallSequence sequence) {
    try {
      return (long) perform.invokeExact(this, sequence);
    } catch (Throwable e) {
      throw Uninlined.unchecked(e);
    }
  }

  /** Lets go of the caller's data, however the call ended. */
  public abstract void clear();

  /** For a wrapper whose target can change: notes which group it has entered for this call. */
  public final void pushTarget(FunnelGroup target) {
    targets.push(target);
  }

  public final FunnelGroup popTarget() {
    return targets.pop();
  }

  /** Frees what the descriptor keeps from call to call. */
  void close() {}

  final long shape(DType type, ReduceOp op, int detail) {
    return Call.shape(operation, type, op, detail);
  }
}
