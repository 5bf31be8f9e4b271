package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.collective.Call.NOBODY;
import static io.nuvec.distributed.internal.collective.Exchange.AT_ONCE;
import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;
import static io.nuvec.distributed.internal.collective.Topology.SMALL;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Combines every rank's elements at the root: a {@link Broadcast} in reverse, on the same trees. So
 * a small one takes about log N steps, and a large one is a pipelined chain that leaves each host
 * once. A rank in between passes its partial result through one tile of scratch for each lane.
 */
final class Reduce extends RootedCall {
  private final Scratch scratch = new Scratch();
  private final long[] lastSend;
  private @Nullable ReduceOp op;

  Reduce(Collectives group) {
    super(Operation.REDUCE, group);
    lastSend = new long[Math.max(1, topology.linksPerNeighbour / topology.socketsPerAddress)];
  }

  static String describe(Call call) {
    return "reduce(" + call.data() + ", " + call.op() + ", root " + call.detail() + ")";
  }

  RootedCall with(TypedBuffer in, TypedBuffer out, ReduceOp op, int root) {
    this.op = op;
    return with(in, out, root);
  }

  @Override
  long perform(CallSequence sequence, TypedBuffer in, TypedBuffer out, int root) {
    ReduceOp reduction = present(op, "op");
    Memory source = memoryOf(in);
    if (rank == root) {
      Arguments.multiple(writable(out, "out"), "out", 1, in, "in");
      Arguments.apartOrAt(memoryOf(out), 0, source);
    }
    sequence.beginCollective(in.count(), shape(in.dtype(), reduction, root));
    if (size == 1) {
      Blocks.place(source, source.size(), memoryOf(out), 0);
    } else if (source.size() == 0) {
      group.barrier().schedule();
    } else {
      exchange.reduceWith(in.dtype(), reduction);
      // A chain pays once its steps overlap, or where it spares the network.
      boolean large = source.size() > (topology.placement.spansHosts() ? SMALL : SEGMENT);
      schedule(topology.tree.spanning(topology, root, large), source, memoryOf(out));
    }
    return source.size();
  }

  @Override
  void close() {
    scratch.close();
  }

  private void schedule(Tree tree, Memory in, Memory out) {
    boolean isRoot = tree.parent() == NOBODY;
    // Bare headers travel down the tree, so that a rank that only sends still checks the call.
    for (int i = 0; i < tree.childCount(); i++) {
      exchange.send(topology.link(tree.child(i), 0), in, 0, 0, AT_ONCE);
    }
    if (!isRoot) {
      exchange.receive(topology.link(tree.parent(), 0), in, 0, 0, AT_ONCE);
    }
    long bytes = in.size();
    int lanes = Runs.lanes(bytes, SEGMENT, lastSend.length);
    boolean inBetween = !isRoot && tree.childCount() > 0;
    Memory target = inBetween ? scratch.reserve(Math.min(bytes, lanes * SEGMENT), 0) : out;
    Arrays.fill(lastSend, AT_ONCE);
    int lane = 0;
    for (long base = 0; base < bytes; base += SEGMENT, lane = (lane + 1) % lanes) {
      long tile = Math.min(SEGMENT, bytes - base);
      long slot = isRoot ? base : lane * SEGMENT;
      Memory partial = in;
      long at = base;
      // The slot is overwritten as its last tile is sent.
      long leader = inBetween ? lastSend[lane] : AT_ONCE;
      // The last child has the fewest ranks behind it, and so is ready first.
      for (int i = tree.childCount() - 1; i >= 0; i--) {
        QueuedLink child = topology.link(tree.child(i), lane);
        leader = exchange.reduce(child, partial, at, target, slot, tile, leader);
        partial = target;
        at = slot;
      }
      if (!isRoot) {
        lastSend[lane] =
            exchange.send(topology.link(tree.parent(), lane), partial, at, tile, leader);
      }
    }
    exchange.finish();
  }
}
