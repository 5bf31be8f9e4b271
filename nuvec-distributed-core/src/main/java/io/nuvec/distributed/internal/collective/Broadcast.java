package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;
import static io.nuvec.distributed.internal.collective.Topology.SMALL;
import static io.nuvec.distributed.internal.engine.Call.NOBODY;
import static io.nuvec.distributed.internal.engine.Exchange.AT_ONCE;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;
import java.nio.ByteBuffer;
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
public final class Broadcast {
  private Broadcast() {}

  public static void run(CallScope call, TypedBuffer data, int root) {
    Collectives group = call.group();
    Arguments.rank(root, "root", group.size);
    Memory memory = memoryOf(root == group.rank ? present(data, "data") : writable(data, "data"));
    call.begin(data.count(), data.dtype(), root);
    call.countBytes(memory.size());
    group.broadcast(memory, root);
  }

  /** For an array whose length only the root knows. */
  public static byte[] ofBytes(CallScope call, byte @Nullable [] bytes, int root) {
    Collectives group = call.group();
    Arguments.rank(root, "root", group.size);
    byte[] own = group.rank == root ? present(bytes, "bytes") : null;
    call.begin(0, DType.UINT8, root);
    int[] length = {own == null ? 0 : own.length};
    group.broadcast(new ArrayMemory(length), root);
    byte[] all = own == null ? new byte[length[0]] : own;
    call.countBytes(all.length);
    group.broadcast(Memory.wrap(ByteBuffer.wrap(all)), root);
    return all;
  }

  static void schedule(Collectives group, Memory data, int root) {
    Exchange exchange = group.exchange;
    Topology topology = group.topology;
    long bytes = data.size();
    Tree tree = topology.tree.spanning(topology, root, bytes > SMALL);
    // Bare headers travel up the tree, so that a rank that only sends still checks the call.
    if (tree.parent() != NOBODY) {
      exchange.send(topology.link(tree.parent(), 0), data, 0, 0, AT_ONCE);
    }
    if (bytes <= SMALL) {
      passDownSmall(group, tree, data);
    } else {
      passDownLarge(group, tree, data);
    }
    exchange.finish();
  }

  private static void passDownSmall(Collectives group, Tree tree, Memory data) {
    Exchange exchange = group.exchange;
    Topology topology = group.topology;
    long arrival =
        tree.parent() == NOBODY
            ? AT_ONCE
            : exchange.receiveSoon(topology.link(tree.parent(), 0), data, 0, data.size(), AT_ONCE);
    for (int i = 0; i < tree.childCount(); i++) {
      exchange.send(topology.link(tree.child(i), 0), data, 0, data.size(), arrival);
    }
    for (int i = 0; i < tree.childCount(); i++) {
      exchange.receiveSoon(topology.link(tree.child(i), 0), data, 0, 0, AT_ONCE);
    }
  }

  private static void passDownLarge(Collectives group, Tree tree, Memory data) {
    Topology topology = group.topology;
    for (int i = 0; i < tree.childCount(); i++) {
      group.exchange.receive(topology.link(tree.child(i), 0), data, 0, 0, AT_ONCE);
    }
    long bytes = data.size();
    int lanes = Runs.lanes(bytes, SEGMENT, topology.linksPerNeighbour);
    long run = Runs.size(bytes, lanes);
    for (int lane = 0; lane < lanes; lane++) {
      topology.passDown(
          lane, data, Runs.start(bytes, run, lane), Runs.length(bytes, run, lane), AT_ONCE);
    }
  }
}
