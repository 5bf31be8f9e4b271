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
 * Sums every rank's blocks, and leaves each rank its own. For N ranks and blocks of S bytes it is a
 * ring, a tile at a time: N - 1 steps a tile, and S(N - 1) bytes a rank.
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
    exchange.reduceWith(type, ReduceOp.SUM);
    int lanes = Runs.lanes(bytes, SEGMENT, topology.ring.lanes());
    long tile = lanes * SEGMENT;
    for (long base = 0; base < bytes; base += tile) {
      long count = Math.min(tile, bytes - base) / type.byteSize();
      topology.ring.sumScatter(lanes, in, out, base, count, type.byteSize());
    }
    exchange.finish();
  }
}
