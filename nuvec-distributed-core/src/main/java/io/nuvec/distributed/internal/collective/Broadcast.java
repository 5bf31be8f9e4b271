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
import org.jspecify.annotations.Nullable;

/**
 * Copies the root's data to every rank. For N ranks and S bytes:
 *
 * <ul>
 *   <li>Small: a binomial tree, or one along the {@link Hypercube}, which enters each host once.
 *       About log N steps, and at most S log N bytes a rank.
 *   <li>Small, between neighbours: a tree of two arms. N/2 steps, and at most 2S bytes a rank.
 *   <li>Large: a pipelined chain. N - 1 steps that overlap, and S bytes a rank.
 * </ul>
 */
public class Broadcast extends CallDescriptor {
  private @Nullable TypedBuffer data;
  private int root;

  protected Broadcast(Collectives group) {
    super(Operation.BROADCAST, group);
  }

  static String describe(Call call) {
    return "broadcast(" + call.data() + ", root " + call.detail() + ")";
  }

  final Broadcast with(TypedBuffer data, int root) {
    this.data = data;
    this.root = root;
    return this;
  }

  @Override
  public final long perform(CallSequence sequence) {
    Arguments.rank(root, "root", group.wiring);
    TypedBuffer buffer = root == rank ? present(data, "data") : writable(data, "data");
    sequence.beginCollective(buffer.count(), shape(buffer.dtype(), ReduceOp.SUM, root));
    Memory memory = memoryOf(buffer);
    schedule(memory, root);
    return memory.size();
  }

  @Override
  public final void clear() {
    data = null;
  }

  protected void schedule(Memory data, int root) {
    long bytes = data.size();
    Tree tree = topology.tree.spanning(topology, root, bytes > SMALL);
    // Bare headers travel up the tree, so that a rank that only sends still checks the call.
    if (tree.parent() != NOBODY) {
      exchange.send(topology.link(tree.parent(), 0), data, 0, 0, AT_ONCE);
    }
    for (int i = 0; i < tree.childCount(); i++) {
      exchange.receive(topology.link(tree.child(i), 0), data, 0, 0, AT_ONCE);
    }
    int lanes = Runs.lanes(bytes, SEGMENT, topology.linksPerNeighbour);
    long run = Runs.size(bytes, lanes);
    for (int lane = 0; lane < lanes; lane++) {
      topology.passDown(
          lane, data, Runs.start(bytes, run, lane), Runs.length(bytes, run, lane), AT_ONCE);
    }
    exchange.finish();
  }
}
