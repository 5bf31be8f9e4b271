package io.nuvec.distributed.spring.shard.internal;

import java.util.BitSet;

/**
 * The shards whose update has failed at this member, until all members are sure to have heard of
 * that. A round may end on some members and not on others, but once one has heard a later round,
 * all have heard this one.
 */
final class FailedUpdates {
  private final BitSet untold = new BitSet();
  private final BitSet told = new BitSet();
  private BitSet heardLast = new BitSet();

  synchronized void add(int shard) {
    untold.set(shard);
  }

  synchronized BitSet forNews() {
    told.or(untold);
    untold.clear();
    return Bits.copy(told);
  }

  /** The last round on the old links may not have reached all. */
  synchronized BitSet forGreeting() {
    told.or(heardLast);
    return forNews();
  }

  /** A round has ended here, which carried what was told, if anything. */
  synchronized void heard() {
    heardLast = Bits.copy(told);
    told.clear();
  }
}
