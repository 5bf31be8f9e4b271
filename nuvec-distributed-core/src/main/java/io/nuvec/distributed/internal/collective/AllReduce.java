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
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.util.Unchecked;
import io.nuvec.distributed.internal.util.Uninlined;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;

/**
 * Combines every rank's elements. For N ranks on H hosts, and S bytes:
 *
 * <ul>
 *   <li>Small: up each host's tree, recursive doubling among the hosts, and down. About log N
 *       steps, and S bytes a step.
 *   <li>Small, between neighbours: up and down a tree of two arms. N steps, and S bytes a step.
 *   <li>Medium, in a mesh: {@link SumAtOwners}. Two steps, and the bytes of a ring.
 *   <li>Large: a ring, a tile at a time. 2(H - 1) steps a tile, and 2S(H - 1)/H bytes a host.
 * </ul>
 */
public final class AllReduce {
  private static final Uninlined.BySize SCHEDULES =
      new Uninlined.BySize(MethodHandles.lookup(), "small", SMALL, "large");

  private AllReduce() {}

  public static void inPlace(CallScope call, TypedBuffer data, ReduceOp op) {
    Memory memory = memoryOf(writable(data, "data"));
    run(call, memory, memory, data.count(), data.dtype(), present(op, "op"));
  }

  public static void into(CallScope call, TypedBuffer in, TypedBuffer out, ReduceOp op) {
    Arguments.multiple(writable(out, "out"), "out", 1, present(in, "in"), "in");
    Arguments.apartOrAt(memoryOf(out), 0, memoryOf(in));
    run(call, memoryOf(in), memoryOf(out), in.count(), in.dtype(), present(op, "op"));
  }

  public static void sumArray(CallScope call, Object data, DType type) {
    ArrayMemory array = call.group().array;
    array.bind(present(data, "data"));
    try {
      run(call, array, array, Array.getLength(data), type, ReduceOp.SUM);
    } finally {
      array.unbind();
    }
  }

  private static void run(
      CallScope call, Memory in, Memory out, long count, DType type, ReduceOp op) {
    call.begin(count, type, op, 0);
    call.countBytes(in.size());
    call.group().allReduce(in, out, in.size(), type, op);
  }

  static void schedule(
      Collectives group, Memory in, Memory out, long bytes, DType type, ReduceOp op) {
    if (group.size == 1) {
      Blocks.place(in, bytes, out, 0);
    } else if (bytes == 0) {
      group.barrier();
    } else if (HalfSum.isNeeded(group, type, op)) {
      HalfSum.plain(group).allReduce(in, out, bytes, type);
    } else {
      group.exchange.reduceWith(type, op);
      try {
        SCHEDULES.forSize(bytes).invokeExact(group, in, out, bytes, type.byteSize());
      } catch (Throwable e) {
        throw Unchecked.of(e);
      }
    }
  }

  static void small(Collectives group, Memory in, Memory out, long bytes, int elementBytes) {
    if (group.topology.graph == Wiring.Graph.RING) {
      throughTwoArms(group, in, out, bytes);
    } else {
      byDoubling(group, in, out, bytes);
    }
    group.exchange.finish();
  }

  static void large(Collectives group, Memory in, Memory out, long bytes, int elementBytes) {
    postLarge(group, in, out, bytes, elementBytes);
    group.exchange.finish();
  }

  /** Leaves the transfers for the caller to finish. */
  static void postLarge(Collectives group, Memory in, Memory out, long bytes, int elementBytes) {
    if (SumAtOwners.suits(group, bytes)) {
      SumAtOwners.allReduce(group, in, out, bytes, elementBytes);
    } else if (group.size == 2 && !group.topology.sharedPair && bytes <= Link.PACKET) {
      // One packet each way, where the ring would take two.
      byDoubling(group, in, out, bytes);
    } else {
      roundTheRing(group, in, out, bytes, elementBytes);
    }
  }

  private static void roundTheRing(
      Collectives group, Memory in, Memory out, long bytes, int elementBytes) {
    Topology topology = group.topology;
    int hosts = topology.placement.hosts();
    int lanes =
        Runs.lanes(bytes / hosts, SEGMENT, topology.ring.lanes() / topology.socketsPerAddress);
    long tile = topology.segment * topology.socketsPerAddress * hosts * lanes;
    for (long base = 0; base < bytes; ) {
      // A short remainder would cost all the steps of a tile, so the last tile takes it along.
      long length = bytes - base <= tile + tile / 4 ? bytes - base : tile;
      topology.ring.allReduce(0, lanes, in, out, base, length / elementBytes, elementBytes);
      base += length;
    }
  }

  /** For two ranks this is one exchange. */
  private static void byDoubling(Collectives group, Memory in, Memory out, long bytes) {
    Exchange exchange = group.exchange;
    Topology topology = group.topology;
    Hypercube cube = topology.hypercube;
    Memory partial = in;
    long last = AT_ONCE;
    for (int child : cube.children) {
      last = exchange.reduceSoon(topology.link(child, 0), partial, out, bytes, last);
      partial = out;
    }
    if (cube.parent != NOBODY) {
      QueuedLink parent = topology.link(cube.parent, 0);
      last = exchange.send(parent, partial, 0, bytes, last);
      last = exchange.receiveSoon(parent, out, 0, bytes, last);
    }
    for (int partner : cube.partners) {
      exchange.finish();
      QueuedLink link = topology.link(partner, 0);
      long sent = exchange.send(link, partial, 0, bytes, AT_ONCE);
      last = exchange.reduceSoon(link, partial, out, bytes, sent);
      partial = out;
    }
    for (int i = cube.children.length - 1; i >= 0; i--) {
      exchange.send(topology.link(cube.children[i], 0), out, 0, bytes, last);
    }
  }

  /** Half the steps of a ring pass, and one message on each link in each direction. */
  private static void throughTwoArms(Collectives group, Memory in, Memory out, long bytes) {
    Exchange exchange = group.exchange;
    Topology topology = group.topology;
    Tree tree = topology.tree.twoArms(0);
    Memory partial = in;
    long last = AT_ONCE;
    for (int i = 0; i < tree.childCount(); i++) {
      last = exchange.reduce(topology.link(tree.child(i), 0), partial, 0, out, 0, bytes, last);
      partial = out;
    }
    if (tree.parent() != NOBODY) {
      last = exchange.send(topology.link(tree.parent(), 0), partial, 0, bytes, last);
    }
    topology.passDown(0, out, 0, bytes, last);
  }
}
