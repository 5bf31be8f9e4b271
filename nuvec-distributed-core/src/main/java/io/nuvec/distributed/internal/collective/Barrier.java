package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.Memory;

/**
 * An {@link AllReduce} of one byte, which cannot end anywhere before it has begun everywhere. A
 * collective with no data runs it too, so that its header is still compared.
 */
public class Barrier extends CallDescriptor {
  private final Memory token = Memory.allocate(1);

  protected Barrier(Collectives group) {
    super(Operation.BARRIER, group);
  }

  static String describe() {
    return "barrier()";
  }

  @Override
  public final long perform(CallSequence sequence) {
    sequence.beginCollective(0, shape(DType.INT8, ReduceOp.SUM, 0));
    schedule();
    return 0;
  }

  @Override
  public final void clear() {}

  protected void schedule() {
    group.allReduce().schedule(token, token, 1, DType.UINT8, ReduceOp.MAX);
  }
}
