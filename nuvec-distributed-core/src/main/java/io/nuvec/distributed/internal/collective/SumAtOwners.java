package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;
import static io.nuvec.distributed.internal.engine.Exchange.AT_ONCE;

import io.nuvec.distributed.internal.engine.QueuedLink;
import io.nuvec.distributed.internal.memory.Memory;

/**
 * Reduces in a mesh, where each rank owns a part and all send it theirs directly. That moves as
 * many bytes as a ring, in one step for N - 1. Each method leaves the waiting to its caller.
 */
final class SumAtOwners {
  /** Past this the steps of a ring cost nothing, and its few links stay in the cache. */
  private static final long LONGEST = 4 * SEGMENT;

  private SumAtOwners() {}

  static boolean suits(Collectives group, long bytes) {
    return group.topology.sendsToEach && group.size > 2 && bytes <= LONGEST;
  }

  /**
   * Each owner answers on the link that it has just read, so in shared memory its result goes back
   * in the block that the peer's elements came in.
   */
  static void allReduce(Collectives group, Memory in, Memory out, long bytes, int elementBytes) {
    try (Parts parts = group.parts().cut(in, 0, bytes, elementBytes)) {
      long mine = parts.offset(group.rank);
      long result = reduceOwnPart(group, parts, out, mine);
      for (int peer : group.topology.others) {
        QueuedLink link = group.topology.link(peer, 0);
        group.exchange.send(link, out, mine, parts.bytes(group.rank), result);
        group.exchange.receive(link, out, parts.offset(peer), parts.bytes(peer), AT_ONCE);
      }
    }
  }

  /** Returns the ticket of the receive that completes this rank's part, at that offset of out. */
  static long reduceOwnPart(Collectives group, Parts in, Memory out, long offset) {
    Memory partial = in.memory(group.rank);
    long at = in.offset(group.rank);
    long last = AT_ONCE;
    for (int peer : group.topology.others) {
      QueuedLink link = group.topology.link(peer, 0);
      group.exchange.send(link, in.memory(peer), in.offset(peer), in.bytes(peer), AT_ONCE);
      last = group.exchange.reduce(link, partial, at, out, offset, in.bytes(group.rank), last);
      partial = out;
      at = offset;
    }
    return last;
  }
}
