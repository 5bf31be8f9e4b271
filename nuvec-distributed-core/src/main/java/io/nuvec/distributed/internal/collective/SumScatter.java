package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;
import static io.nuvec.distributed.internal.collective.Topology.SMALL;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;

/**
 * Sums every rank's blocks, and leaves each rank its own. For N ranks and blocks of S bytes:
 *
 * <ul>
 *   <li>Small, in a hypercube: a sum of all blocks. About log N steps, and SN bytes a step.
 *   <li>Small or medium, in a mesh: {@link SumAtOwners}. One step, and the bytes of a ring.
 *   <li>Otherwise: a ring, a tile at a time. N - 1 steps a tile, and S(N - 1) bytes a rank.
 * </ul>
 */
public final class SumScatter {
  private SumScatter() {}

  public static void run(CallScope call, TypedBuffer in, TypedBuffer out) {
    Arguments.apart(memoryOf(present(in, "in")), memoryOf(writable(out, "out")));
    Arguments.multiple(in, "in", call.group().size, out, "out");
    call.begin(in.count(), in.dtype(), 0);
    call.countBytes(memoryOf(in).size());
    call.group().sumScatter(memoryOf(in), memoryOf(out), in.dtype());
  }

  /** {@code in} has a block of {@code bytes} for each rank. */
  static void schedule(Collectives group, Memory in, Memory out, long bytes, DType type) {
    if (group.size == 1) {
      in.copyTo(0, out, 0, bytes);
    } else if (bytes == 0) {
      group.barrier();
    } else if (HalfSum.isNeeded(group, type, ReduceOp.SUM)) {
      HalfSum.plain(group).sumScatter(in, out, bytes, type);
    } else if (group.topology.graph == Wiring.Graph.HYPERCUBE && bytes * group.size <= SMALL) {
      Memory sum = group.smallScratch();
      group.allReduce(in, sum, bytes * group.size, type, ReduceOp.SUM);
      sum.copyTo(group.rank * bytes, out, 0, bytes);
    } else if (SumAtOwners.suits(group, bytes * group.size)) {
      group.exchange.reduceWith(type, ReduceOp.SUM);
      try (Parts blocks = group.parts().even(in, bytes)) {
        SumAtOwners.reduceOwnPart(group, blocks, out, 0);
      }
      group.exchange.finish();
    } else {
      roundTheRing(group, in, out, bytes, type);
    }
  }

  private static void roundTheRing(
      Collectives group, Memory in, Memory out, long bytes, DType type) {
    RingPasses ring = group.topology.ring;
    group.exchange.reduceWith(type, ReduceOp.SUM);
    int lanes = Runs.lanes(bytes, SEGMENT, ring.lanes());
    long tile = lanes * group.topology.segment;
    for (long base = 0; base < bytes; base += tile) {
      long count = Math.min(tile, bytes - base) / type.byteSize();
      ring.sumScatter(lanes, in, out, bytes, base, count, type.byteSize());
    }
    group.exchange.finish();
  }
}
