package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;

/**
 * Takes a part from every rank to the root, or from the root to every rank. For N ranks and parts
 * of S bytes, a mesh takes one step, in which the root moves S(N - 1) bytes. See {@link Delivery}.
 */
final class GatherScatter extends RootedCall {
  private final boolean gathers;

  GatherScatter(Operation operation, Collectives group) {
    super(operation, group);
    gathers = operation == Operation.GATHER;
  }

  static String describe(Operation operation, Call call) {
    return operation.method() + "(" + call.data() + " a rank, root " + call.detail() + ")";
  }

  @Override
  long perform(CallSequence sequence, TypedBuffer in, TypedBuffer out, int root) {
    TypedBuffer part = gathers ? in : out;
    TypedBuffer whole = gathers ? out : in;
    Memory mine = memoryOf(part);
    Memory all = memoryOf(whole);
    long bytes = mine.size();
    if (rank == root || !gathers) {
      writable(out, "out");
    }
    if (rank == root) {
      Arguments.multiple(whole, gathers ? "out" : "in", size, part, gathers ? "in" : "out");
      Arguments.apartOrAt(all, rank * bytes, mine);
    }
    sequence.beginCollective(part.count(), shape(part.dtype(), ReduceOp.SUM, root));
    if (bytes == 0) {
      group.barrier().schedule();
      return 0;
    }
    Delivery delivery = group.delivery();
    (gathers ? delivery.sent : delivery.received).none(mine).put(root, 0, bytes);
    (gathers ? delivery.received : delivery.sent).even(all, rank == root ? bytes : 0);
    delivery.amongFew();
    return rank == root ? all.size() : bytes;
  }
}
