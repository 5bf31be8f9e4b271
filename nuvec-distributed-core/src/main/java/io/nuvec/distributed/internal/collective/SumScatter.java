package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;
import org.jspecify.annotations.Nullable;

/**
 * Sums every rank's blocks, and leaves each rank its own. For N ranks and blocks of S bytes:
 *
 * <ul>
 *   <li>Small, in a hypercube: a sum of all blocks. About log N steps, and SN bytes a step.
 *   <li>Otherwise: a ring, a tile at a time. N - 1 steps a tile, and S(N - 1) bytes a rank.
 * </ul>
 */
public class SumScatter extends CallDescriptor {
  private @Nullable TypedBuffer in;
  private @Nullable TypedBuffer out;

  protected SumScatter(Collectives group) {
    super(Operation.SUM_SCATTER, group);
  }

  static String describe(Call call) {
    return "sumScatter(" + call.data() + ")";
  }

  final SumScatter with(TypedBuffer in, TypedBuffer out) {
    this.in = in;
    this.out = out;
    return this;
  }

  @Override
  public final long perform(CallSequence sequence) {
    TypedBuffer whole = present(in, "in");
    TypedBuffer part = writable(out, "out");
    Arguments.apart(memoryOf(whole), memoryOf(part));
    Arguments.multiple(whole, "in", size, part, "out");
    sequence.beginCollective(whole.count(), shape(whole.dtype(), ReduceOp.SUM, 0));
    schedule(memoryOf(whole), memoryOf(part), whole.dtype());
    return memoryOf(whole).size();
  }

  @Override
  public final void clear() {
    in = null;
    out = null;
  }

  protected void schedule(Memory in, Memory out, DType type) {
    long bytes = out.size();
    if (size == 1) {
      in.copyTo(0, out, 0, bytes);
      return;
    }
    if (bytes == 0) {
      group.barrier().schedule();
      return;
    }
    if (topology.graph == Wiring.Graph.HYPERCUBE && in.size() <= Topology.SMALL) {
      Memory sum = group.smallScratch();
      group.allReduce().schedule(in, sum, in.size(), type, ReduceOp.SUM);
      sum.copyTo(rank * bytes, out, 0, bytes);
      return;
    }
    exchange.reduceWith(type, ReduceOp.SUM);
    int lanes = Runs.lanes(bytes, SEGMENT, topology.ring.lanes());
    long tile = lanes * topology.segment;
    for (long base = 0; base < bytes; base += tile) {
      long count = Math.min(tile, bytes - base) / type.byteSize();
      topology.ring.sumScatter(lanes, in, out, base, count, type.byteSize());
    }
    exchange.finish();
  }
}
