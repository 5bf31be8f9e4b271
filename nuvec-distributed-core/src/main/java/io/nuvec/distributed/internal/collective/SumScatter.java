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
public final class SumScatter implements Collectives.Pooled {
  private final Scratch partialSums = new Scratch();

  private SumScatter() {}

  public static void run(CallScope call, TypedBuffer in, TypedBuffer out) {
    Collectives group = call.group();
    Arguments.multiple(present(in, "in"), "in", group.size, writable(out, "out"), "out");
    Arguments.apartOrAt(memoryOf(out), -group.rank * memoryOf(out).size(), memoryOf(in));
    call.begin(in.count(), in.dtype(), 0);
    call.countBytes(memoryOf(in).size());
    group.sumScatter(memoryOf(in), memoryOf(out), in.dtype());
  }

  /** For blocks whose lengths all ranks know. The header has their digest. */
  public static void withCounts(CallScope call, TypedBuffer in, TypedBuffer out, long[] counts) {
    Collectives group = call.group();
    Arguments.sameType(present(in, "in"), writable(out, "out"));
    Arguments.counts(counts, "counts", group.size, in, "in");
    Arguments.ownCount(counts, group.rank, out, "out");
    try (Parts blocks = group.parts().counted(in, counts)) {
      Arguments.apartOrAt(memoryOf(out), -blocks.offset(group.rank), memoryOf(in));
      call.begin(in.count(), in.dtype(), call.layout().record(counts, in.dtype()));
      call.countBytes(memoryOf(in).size());
      schedule(group, blocks, memoryOf(out), in.dtype());
    }
  }

  /** The blocks lie side by side from the start of their memory. {@code out} may be this rank's. */
  static void schedule(Collectives group, Parts in, Memory out, DType type) {
    Memory all = in.memory(group.rank);
    long total = in.offset(group.size - 1) + in.bytes(group.size - 1);
    if (group.size == 1) {
      Blocks.place(all, total, out, 0);
    } else if (total == 0) {
      group.barrier();
    } else if (HalfSum.isNeeded(group, type, ReduceOp.SUM)) {
      HalfSum.plain(group).sumScatter(in, out, type);
    } else if (group.topology.graph == Wiring.Graph.HYPERCUBE && total <= SMALL) {
      Memory sum = group.smallScratch();
      group.allReduce(all, sum, total, type, ReduceOp.SUM);
      sum.copyTo(in.offset(group.rank), out, 0, in.bytes(group.rank));
    } else {
      group.exchange.reduceWith(type, ReduceOp.SUM);
      if (SumAtOwners.suits(group, total)) {
        SumAtOwners.reduceOwnPart(group, in, out, 0);
      } else {
        group.kept(SumScatter.class, same -> new SumScatter()).roundTheRing(group, in, out, type);
      }
      group.exchange.finish();
    }
  }

  @Override
  public void release() {
    partialSums.close();
  }

  private void roundTheRing(Collectives group, Parts in, Memory out, DType type) {
    RingPasses ring = group.topology.ring;
    long longest = in.longest();
    int lanes = Runs.lanes(longest, SEGMENT, ring.lanes());
    long slot = Math.min(longest, group.topology.segment);
    // Two ranks have no partial sums.
    Memory scratch = group.size == 2 ? out : partialSums.reserve(lanes * slot, 0);
    for (long base = 0; base < longest; base += lanes * slot) {
      ring.sumScatter(lanes, in, out, base, scratch, slot, type.byteSize());
    }
  }
}
