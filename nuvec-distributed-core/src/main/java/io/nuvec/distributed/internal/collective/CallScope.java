package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.engine.FusedLayout;
import io.nuvec.distributed.internal.util.MemberNames;

/**
 * One call, as its algorithm sees it. The algorithm checks its arguments, begins the call, and only
 * then moves bytes. Whatever it throws before beginning leaves the group usable; whatever it throws
 * after fails the group, as the ranks are then out of step.
 */
public interface CallScope {
  Collectives group();

  /**
   * Numbers and logs a collective, and sets the header that every rank must match.
   *
   * @param detail whatever else must be the same on all ranks: the root, or a digest
   */
  void begin(long count, DType type, ReduceOp op, int detail);

  /** For a collective that takes no reduction. */
  default void begin(long count, DType type, int detail) {
    begin(count, type, ReduceOp.SUM, detail);
  }

  /** The same for a send, a receive or both. With one peer missing, both buffers are the same. */
  void beginTransfer(TypedBuffer sent, int to, TypedBuffer received, int from);

  /** For messages about other ranks. */
  MemberNames names();

  /** Notes the size of the call's data, for the meters. */
  void countBytes(long bytes);

  /** Where a call on a list notes its buffers, before it begins. */
  FusedLayout layout();

  /**
   * Finishes a collective in which all ranks have come to the same refusal. They are still in step,
   * so throwing what this returns leaves the group usable.
   */
  RuntimeException refuseTogether(RuntimeException refusal);

  /** Fails the group over arguments that differ between ranks in a way that no header shows. */
  RuntimeException mismatch(String difference);
}
