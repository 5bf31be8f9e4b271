package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.TypedBuffer;

/**
 * Gives a call its place among the calls of its group. A descriptor calls one of these methods
 * once, between checking its arguments and moving bytes. Whatever it throws before leaves the group
 * usable; whatever it throws after fails the group, as the ranks are then out of step.
 */
public interface CallSequence {
  /** Numbers and logs a collective, and sets the header that every rank must match. */
  void beginCollective(long count, long shape);

  /** The same for a send, a receive or both. With one peer missing, both buffers are the same. */
  void beginTransfer(Operation operation, TypedBuffer sent, int to, TypedBuffer received, int from);

  /** Where a fused call notes its buffers, before it begins. */
  FusedLayout fusedLayout();

  SubGroups subGroups();

  /**
   * Finishes a collective in which all ranks have come to the same refusal. They are still in step,
   * so throwing what this returns leaves the group usable.
   */
  RuntimeException refuseTogether(RuntimeException refusal);

  /** Fails the group over arguments that differ between ranks in a way that no header shows. */
  RuntimeException mismatch(String difference);
}
