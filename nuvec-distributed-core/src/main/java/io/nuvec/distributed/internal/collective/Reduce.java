package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;
import static io.nuvec.distributed.internal.collective.Topology.SMALL;
import static io.nuvec.distributed.internal.engine.Call.NOBODY;
import static io.nuvec.distributed.internal.engine.Exchange.AT_ONCE;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.engine.QueuedLink;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Combines every rank's elements at the root: a {@link Broadcast} in reverse, on the same trees. So
 * a small one takes about log N steps, and a large one is a pipelined chain that leaves each host
 * once. A rank in between passes its partial result through one tile of scratch for each lane.
 */
public final class Reduce implements Collectives.Pooled {
  private final Exchange exchange;
  private final Topology topology;
  private final Scratch scratch = new Scratch();
  private final long[] lastSend;

  private Reduce(Collectives group) {
    exchange = group.exchange;
    topology = group.topology;
    lastSend = new long[Math.max(1, topology.linksPerNeighbour / topology.socketsPerAddress)];
  }

  public static void run(
      CallScope call, TypedBuffer in, @Nullable TypedBuffer out, ReduceOp op, int root) {
    Collectives group = call.group();
    Arguments.rank(root, "root", group.size);
    Memory source = memoryOf(present(in, "in"));
    // Off the root nothing is written.
    Memory target = source;
    if (group.rank == root) {
      TypedBuffer result = writable(out, "out");
      Arguments.multiple(result, "out", 1, in, "in");
      target = memoryOf(result);
      Arguments.apartOrAt(target, 0, source);
    }
    call.begin(in.count(), in.dtype(), present(op, "op"), root);
    call.countBytes(source.size());
    if (group.size == 1) {
      Blocks.place(source, source.size(), target, 0);
    } else if (source.size() == 0) {
      group.barrier();
    } else if (HalfSum.isNeeded(group, in.dtype(), op)) {
      HalfSum.plain(group).reduce(source, target, in.dtype(), root);
    } else {
      schedule(group, source, target, source.size(), in.dtype(), op, root);
    }
  }

  static void schedule(
      Collectives group, Memory in, Memory out, long bytes, DType type, ReduceOp op, int root) {
    group.exchange.reduceWith(type, op);
    group.kept(Reduce.class, Reduce::new).upTheTree(in, out, bytes, root);
  }

  @Override
  public void release() {
    scratch.close();
  }

  private void upTheTree(Memory in, Memory out, long bytes, int root) {
    // A chain pays once its steps overlap, or where it spares the network.
    boolean large = bytes > (topology.placement.spansHosts() ? SMALL : SEGMENT);
    Tree tree = topology.tree.spanning(topology, root, large);

    // Bare headers travel down the tree, so that a rank that only sends still checks the call.
    for (int i = 0; i < tree.childCount(); i++) {
      exchange.send(topology.link(tree.child(i), 0), in, 0, 0, AT_ONCE);
    }
    if (bytes <= SMALL) {
      inOnePiece(tree, in, out, bytes);
    } else if (topology.sharedPair) {
      halfEach(tree, in, out, bytes);
    } else {
      inTiles(tree, in, out, bytes);
    }
    exchange.finish();
  }

  private void inOnePiece(Tree tree, Memory in, Memory out, long bytes) {
    Memory partial = in;
    long last = AT_ONCE;
    // The last child has the fewest ranks behind it, and so is ready first.
    for (int i = tree.childCount() - 1; i >= 0; i--) {
      Memory target = tree.parent() == NOBODY ? out : scratch.reserve(bytes, 0);
      last = exchange.reduceSoon(topology.link(tree.child(i), 0), partial, target, bytes, last);
      partial = target;
    }
    if (tree.parent() != NOBODY) {
      QueuedLink parent = topology.link(tree.parent(), 0);
      exchange.send(parent, partial, 0, bytes, last);
      exchange.receiveSoon(parent, in, 0, 0, AT_ONCE);
    }
  }

  /**
   * In shared memory adding takes longer than moving, so each of two ranks adds half of a tile. The
   * root's elements go out, and their sum comes back in the same block.
   */
  private void halfEach(Tree tree, Memory in, Memory out, long bytes) {
    boolean isRoot = tree.parent() == NOBODY;
    QueuedLink link = topology.link(topology.others[0], 0);
    long tile = 2 * topology.segment;
    long sentBack = AT_ONCE;
    for (long base = 0; base < bytes; base += tile) {
      long length = Math.min(tile, bytes - base);
      long first = (length / 2) & -Long.BYTES;
      long second = base + first;
      if (isRoot) {
        long sent = exchange.send(link, in, base, first, AT_ONCE);
        exchange.reduce(link, in, second, out, second, length - first, AT_ONCE);
        exchange.receive(link, out, base, first, sent);
      } else {
        Memory sum = scratch.reserve(topology.segment, 0);
        exchange.send(link, in, second, length - first, AT_ONCE);
        long added = exchange.reduce(link, in, base, sum, 0, first, sentBack);
        sentBack = exchange.send(link, sum, 0, first, added);
      }
    }
  }

  private void inTiles(Tree tree, Memory in, Memory out, long bytes) {
    boolean isRoot = tree.parent() == NOBODY;
    if (!isRoot) {
      exchange.receive(topology.link(tree.parent(), 0), in, 0, 0, AT_ONCE);
    }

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
  }
}
