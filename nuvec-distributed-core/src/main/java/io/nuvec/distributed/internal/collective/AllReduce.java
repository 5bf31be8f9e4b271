package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.collective.Call.NOBODY;
import static io.nuvec.distributed.internal.collective.Exchange.AT_ONCE;
import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;
import static io.nuvec.distributed.internal.collective.Topology.SMALL;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;
import org.jspecify.annotations.Nullable;

/**
 * Combines every rank's elements. For N ranks on H hosts, and S bytes:
 *
 * <ul>
 *   <li>Small: up each host's tree, recursive doubling among the hosts, and down. About log N
 *       steps, and S bytes a step.
 *   <li>Small, between neighbours: up and down a tree of two arms. N steps, and S bytes a step.
 *   <li>Large: a ring, a tile at a time. 2(H - 1) steps a tile, and 2S(H - 1)/H bytes a host.
 * </ul>
 */
public class AllReduce extends CallDescriptor {
  private static final int IN_PLACE = 0;
  private static final int APART = 1;
  private static final int ARRAY = 2;

  private final ArrayMemory array = new ArrayMemory();

  // Under G1 each store of a reference costs a fence, which shows in the shortest calls. So the
  // form is a number, and the two enums are stored only when they change.
  private int form;
  private @Nullable TypedBuffer in;
  private @Nullable TypedBuffer out;
  private @Nullable ReduceOp op;
  private DType arrayType = DType.FLOAT32;

  protected AllReduce(Collectives group) {
    super(Operation.ALL_REDUCE, group);
  }

  static String describe(Call call) {
    String method =
        switch (call.op()) {
          case SUM -> "allSum";
          case MAX -> "allMax";
          case MIN -> "allMin";
        };
    return method + "(" + call.data() + ")";
  }

  final AllReduce with(TypedBuffer data, ReduceOp op) {
    form = IN_PLACE;
    out = data;
    if (this.op != op) {
      this.op = op;
    }
    return this;
  }

  final AllReduce with(TypedBuffer in, TypedBuffer out, ReduceOp op) {
    with(out, op);
    form = APART;
    this.in = in;
    return this;
  }

  /** A sum of a bare array, which would cost an allocation to wrap. */
  final AllReduce withArray(@Nullable Object data, DType type) {
    if (data == null) {
      // Refused as a missing buffer is.
      form = IN_PLACE;
      return this;
    }
    form = ARRAY;
    array.bind(data);
    if (arrayType != type) {
      arrayType = type;
    }
    return this;
  }

  @Override
  public final long perform(CallSequence sequence) {
    Memory source = array;
    Memory target = array;
    DType type = arrayType;
    ReduceOp reduction = ReduceOp.SUM;
    if (form != ARRAY) {
      TypedBuffer result = writable(out, form == APART ? "out" : "data");
      target = memoryOf(result);
      source = form == APART ? inputFor(result) : target;
      type = result.dtype();
      reduction = present(op, "op");
    }
    long bytes = source.size();
    long count = bytes >> Integer.numberOfTrailingZeros(type.byteSize());
    sequence.beginCollective(count, shape(type, reduction, 0));
    schedule(source, target, bytes, type, reduction);
    return bytes;
  }

  @Override
  public final void clear() {
    in = null;
    out = null;
    if (form == ARRAY) {
      array.unbind();
    }
  }

  /** Reduces the first {@code bytes} of {@code in} into {@code out}, which may be the same. */
  protected void schedule(Memory in, Memory out, long bytes, DType type, ReduceOp op) {
    if (size == 1) {
      Blocks.place(in, bytes, out, 0);
      return;
    }
    if (bytes == 0) {
      group.barrier().schedule();
      return;
    }
    exchange.reduceWith(type, op);
    post(in, out, bytes, type.byteSize());
    exchange.finish();
  }

  /** As {@link #schedule}, but leaves the last transfers for the caller to finish. */
  final void post(Memory in, Memory out, long bytes, int elementBytes) {
    if (bytes > SMALL) {
      reduceTiles(in, out, bytes, elementBytes);
    } else if (topology.graph == Wiring.Graph.RING) {
      reduceThroughTree(in, out, bytes);
    } else {
      reduceByDoubling(in, out, bytes);
    }
  }

  private Memory inputFor(TypedBuffer result) {
    TypedBuffer input = present(in, "in");
    Arguments.multiple(result, "out", 1, input, "in");
    Arguments.apartOrAt(memoryOf(result), 0, memoryOf(input));
    return memoryOf(input);
  }

  private void reduceTiles(Memory in, Memory out, long bytes, int elementBytes) {
    int hosts = topology.placement.hosts();
    int lanes =
        Runs.lanes(bytes / hosts, SEGMENT, topology.ring.lanes() / topology.socketsPerAddress);
    long tile = topology.segment * topology.socketsPerAddress * hosts * lanes;
    for (long base = 0; base < bytes; base += tile) {
      long count = Math.min(tile, bytes - base) / elementBytes;
      topology.ring.allReduce(0, lanes, in, out, base, count, elementBytes);
    }
  }

  /** For two ranks this is one exchange. */
  private void reduceByDoubling(Memory in, Memory out, long bytes) {
    Hypercube cube = topology.hypercube;
    Memory partial = in;
    long last = AT_ONCE;
    for (int child : cube.children) {
      last = exchange.reduce(topology.link(child, 0), partial, 0, out, 0, bytes, last);
      partial = out;
    }
    if (cube.parent != NOBODY) {
      QueuedLink parent = topology.link(cube.parent, 0);
      last =
          exchange.receive(parent, out, 0, bytes, exchange.send(parent, partial, 0, bytes, last));
    }
    for (int partner : cube.partners) {
      exchange.finish();
      exchange.swapAndReduce(topology.link(partner, 0), partial, out, (int) bytes);
      partial = out;
    }
    for (int i = cube.children.length - 1; i >= 0; i--) {
      exchange.send(topology.link(cube.children[i], 0), out, 0, bytes, last);
    }
  }

  /** Half the steps of a ring pass, and one message on each link in each direction. */
  private void reduceThroughTree(Memory in, Memory out, long bytes) {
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
