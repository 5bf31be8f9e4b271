package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.collective.Exchange.AT_ONCE;
import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;
import static io.nuvec.distributed.internal.collective.Topology.SMALL;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;
import org.jspecify.annotations.Nullable;

/**
 * Gives every rank the block of every other. For N ranks and blocks of S bytes:
 *
 * <ul>
 *   <li>Small, in a mesh: each rank sends to each. One step, and S(N - 1) bytes a rank.
 *   <li>Otherwise: a ring. N - 1 steps, and S(N - 1) bytes a rank.
 * </ul>
 */
public class AllGather extends CallDescriptor {
  private final Blocks.Even blocks = new Blocks.Even();
  private @Nullable TypedBuffer in;
  private @Nullable TypedBuffer out;

  protected AllGather(Collectives group) {
    super(Operation.ALL_GATHER, group);
  }

  static String describe(Call call) {
    return "allGather(" + call.data() + ")";
  }

  final AllGather with(TypedBuffer in, TypedBuffer out) {
    this.in = in;
    this.out = out;
    return this;
  }

  @Override
  public final long perform(CallSequence sequence) {
    TypedBuffer part = present(in, "in");
    TypedBuffer whole = writable(out, "out");
    Arguments.multiple(whole, "out", size, part, "in");
    Memory mine = memoryOf(part);
    Memory all = memoryOf(whole);
    Arguments.apartOrAt(all, rank * mine.size(), mine);
    sequence.beginCollective(part.count(), shape(part.dtype(), ReduceOp.SUM, 0));
    schedule(mine, blocks.over(all, mine.size()), mine.size());
    return all.size();
  }

  @Override
  public final void clear() {
    in = null;
    out = null;
    blocks.release();
  }

  /**
   * Every rank starts by sending, which is what wakes the ranks of a side group.
   *
   * @param longest the size of the largest block of any rank
   */
  protected void schedule(Memory mine, Blocks all, long longest) {
    if (longest == 0) {
      group.barrier().schedule();
      return;
    }
    if (size == 1 || (topology.mesh && longest <= SMALL)) {
      sendToEach(mine, all);
    } else {
      topology.ring.allGather(Runs.lanes(longest, SEGMENT, topology.ring.lanes()), mine, all);
    }
    exchange.finish();
  }

  private void sendToEach(Memory mine, Blocks all) {
    for (int distance = 1; distance < size; distance++) {
      int peer = (rank + distance) % size;
      QueuedLink link = topology.link(peer, 0);
      exchange.send(link, mine, 0, mine.size(), AT_ONCE);
      exchange.receive(link, all.memory(peer), all.offset(peer), all.bytes(peer), AT_ONCE);
    }
    Blocks.place(mine, mine.size(), all.memory(rank), all.offset(rank));
  }
}
