package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.collective.Exchange.AT_ONCE;
import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;
import static io.nuvec.distributed.internal.collective.Topology.SMALL;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;
import org.jspecify.annotations.Nullable;

/**
 * Gives every rank the block of every other. For N ranks and blocks of S bytes:
 *
 * <ul>
 *   <li>Small, in a mesh: each rank sends to each. One step, and S(N - 1) bytes a rank.
 *   <li>Small, in a hypercube: a sum of all blocks, to which each rank brings zeros but for its
 *       own. About log N steps, and SN bytes a step.
 *   <li>Otherwise: a ring. N - 1 steps, and a host receives each block from elsewhere once.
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
    // Where ranks share a host, sending to each would carry a block there several times.
    boolean mesh = topology.graph == Wiring.Graph.MESH;
    boolean small = longest * (mesh && !topology.placement.hasTwoLevels() ? 1 : size) <= SMALL;
    if (size == 1 || (small && mesh)) {
      sendToEach(mine, all);
    } else if (small && topology.graph == Wiring.Graph.HYPERCUBE) {
      sumWithZeros(mine, all, longest);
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

  private void sumWithZeros(Memory mine, Blocks all, long longest) {
    Memory sum = group.smallScratch();
    sum.clear(0, longest * size);
    mine.copyTo(0, sum, longest * rank, mine.size());
    // A rank with children would start by waiting for them, so it sends them its header.
    for (int child : topology.hypercube.children) {
      exchange.send(topology.link(child, 0), sum, 0, 0, AT_ONCE);
    }
    group.allReduce().schedule(sum, sum, longest * size, DType.UINT8, ReduceOp.SUM);
    for (int owner = 0; owner < size; owner++) {
      sum.copyTo(longest * owner, all.memory(owner), all.offset(owner), all.bytes(owner));
    }
  }
}
