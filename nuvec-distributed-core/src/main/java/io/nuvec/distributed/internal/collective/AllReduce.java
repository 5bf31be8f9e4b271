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
import io.nuvec.distributed.internal.control.WireVersion;
import io.nuvec.distributed.internal.jit.Uninlined;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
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
@SuppressWarnings("EnumOrdinal")
public class AllReduce extends CallDescriptor {
  private static final int IN_PLACE = 0;
  private static final int APART = 1;
  private static final int ARRAY = 2;

  private static final DType[] TYPES = DType.values();
  private static final ReduceOp[] OPS = ReduceOp.values();
  private static final int NO_OP = -1;

  private static final MethodHandle[] SMALL_AND_LARGE = {
    Uninlined.method(MethodHandles.lookup(), "reduceSmall"),
    Uninlined.method(MethodHandles.lookup(), "reduceLarge")
  };

  private final ArrayMemory array = new ArrayMemory();

  // Under G1 each store of a reference costs a fence, which shows in the shortest calls. So the
  // form and the two enums are kept as numbers.
  private int form;
  private int op;
  private int arrayType;
  private @Nullable TypedBuffer in;
  private @Nullable TypedBuffer out;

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

  final AllReduce with(TypedBuffer data, @Nullable ReduceOp op) {
    form = IN_PLACE;
    out = data;
    this.op = op == null ? NO_OP : op.ordinal();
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
    arrayType = type.ordinal();
    return this;
  }

  @Override
  public final long perform(CallSequence sequence) {
    Memory source = array;
    Memory target = array;
    DType type = TYPES[arrayType];
    ReduceOp reduction = ReduceOp.SUM;
    if (form != ARRAY) {
      TypedBuffer result = writable(out, form == APART ? "out" : "data");
      target = memoryOf(result);
      source = form == APART ? inputFor(result) : target;
      type = result.dtype();
      reduction = present(op == NO_OP ? null : OPS[op], "op");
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
    // With a branch here, the first large call would throw away the code that small ones run.
    MethodHandle chosen = SMALL_AND_LARGE[(int) ((SMALL - bytes) >>> (Long.SIZE - 1))];
    try {
      chosen.invokeExact(this, in, out, bytes, type.byteSize());
    } catch (Throwable e) {
      throw Uninlined.unchecked(e);
    }
  }

  /** As {@link #schedule}, but may leave transfers for the caller to finish. */
  final void post(Memory in, Memory out, long bytes, int elementBytes) {
    if (bytes > SMALL) {
      postTiles(in, out, bytes, elementBytes);
    } else {
      reduceSmall(in, out, bytes, elementBytes);
    }
  }

  final void reduceSmall(Memory in, Memory out, long bytes, int elementBytes) {
    if (topology.graph == Wiring.Graph.RING) {
      reduceThroughTree(in, out, bytes);
    } else {
      reduceByDoubling(in, out, bytes);
    }
    exchange.finish();
  }

  final void reduceLarge(Memory in, Memory out, long bytes, int elementBytes) {
    postTiles(in, out, bytes, elementBytes);
    exchange.finish();
  }

  private Memory inputFor(TypedBuffer result) {
    TypedBuffer input = present(in, "in");
    Arguments.multiple(result, "out", 1, input, "in");
    Arguments.apartOrAt(memoryOf(result), 0, memoryOf(input));
    return memoryOf(input);
  }

  private void postTiles(Memory in, Memory out, long bytes, int elementBytes) {
    int hosts = topology.placement.hosts();
    int lanes =
        Runs.lanes(bytes / hosts, SEGMENT, topology.ring.lanes() / topology.socketsPerAddress);
    long tile = topology.segment * topology.socketsPerAddress * hosts * lanes;
    // A short remainder would cost all the steps of a tile, so the last tile takes it along.
    long longestLast = group.wiring.version() == WireVersion.FIRST ? tile : tile + tile / 4;
    for (long base = 0; base < bytes; ) {
      long length = bytes - base <= longestLast ? bytes - base : tile;
      topology.ring.allReduce(0, lanes, in, out, base, length / elementBytes, elementBytes);
      base += length;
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
