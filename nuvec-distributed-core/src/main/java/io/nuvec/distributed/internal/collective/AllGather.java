package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;
import static io.nuvec.distributed.internal.collective.Topology.SMALL;
import static io.nuvec.distributed.internal.engine.Exchange.AT_ONCE;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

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
public final class AllGather {
  private AllGather() {}

  public static void run(CallScope call, TypedBuffer in, TypedBuffer out) {
    Collectives group = call.group();
    Arguments.multiple(writable(out, "out"), "out", group.size, present(in, "in"), "in");
    Memory mine = memoryOf(in);
    Arguments.apartOrAt(memoryOf(out), group.rank * mine.size(), mine);
    call.begin(in.count(), in.dtype(), 0);
    call.countBytes(memoryOf(out).size());
    try (Parts blocks = group.parts().even(memoryOf(out), mine.size())) {
      group.allGather(mine, blocks, mine.size());
    }
  }

  /** For blocks whose lengths all ranks know. The header has their digest. */
  public static void withCounts(CallScope call, TypedBuffer in, TypedBuffer out, long[] counts) {
    Collectives group = call.group();
    Arguments.sameType(present(in, "in"), writable(out, "out"));
    Arguments.counts(counts, "counts", group.size, out, "out");
    Arguments.ownCount(counts, group.rank, in, "in");
    try (Parts blocks = group.parts().counted(out, counts)) {
      Arguments.apartOrAt(memoryOf(out), blocks.offset(group.rank), memoryOf(in));
      call.begin(out.count(), out.dtype(), call.layout().record(counts, out.dtype()));
      call.countBytes(memoryOf(out).size());
      // No rank receives from one whose block is empty, so only a barrier would notice that its
      // counts differ.
      if (blocks.hasEmptyPart()) {
        group.barrier();
      }
      if (out.count() > 0) {
        group.allGather(memoryOf(in), blocks, blocks.longest());
      }
    }
  }

  /** For arrays of any lengths. */
  public static List<byte[]> ofBytes(CallScope call, byte[] bytes) {
    present(bytes, "bytes");
    call.begin(0, DType.UINT8, 0);
    List<byte[]> all = lengthsThenBytes(call.group(), bytes);
    long total = 0;
    for (byte[] theirs : all) {
      total += theirs.length;
    }
    call.countBytes(total);
    return all;
  }

  static List<byte[]> lengthsThenBytes(Collectives group, byte[] mine) {
    int[] lengths = new int[group.size];
    lengths[group.rank] = mine.length;
    Memory all = new ArrayMemory(lengths);
    try (Parts blocks = group.parts().even(all, Integer.BYTES)) {
      group.allGather(all.slice(blocks.offset(group.rank), Integer.BYTES), blocks, Integer.BYTES);
    }
    List<byte[]> arrays = new ArrayList<>();
    int longest = 0;
    for (int length : lengths) {
      arrays.add(new byte[length]);
      longest = Math.max(longest, length);
    }
    if (longest > 0) {
      group.allGather(Memory.wrap(ByteBuffer.wrap(mine)), new Blocks.Separate(arrays), longest);
    }
    return Collections.unmodifiableList(arrays);
  }

  /** Every rank starts by sending, which is what wakes ranks that sleep between calls. */
  static void schedule(Collectives group, Memory mine, Blocks all, long longest) {
    if (longest == 0) {
      group.barrier();
      return;
    }
    Topology topology = group.topology;
    boolean mesh = topology.graph == Wiring.Graph.MESH;
    boolean small = longest * (topology.sendsToEach ? 1 : group.size) <= SMALL;
    if (group.size == 1 || (small && mesh)) {
      sendToEach(group, mine, all);
    } else if (small && topology.graph == Wiring.Graph.HYPERCUBE) {
      sumWithZeros(group, mine, all, longest);
    } else {
      topology.ring.allGather(Runs.lanes(longest, SEGMENT, topology.ring.lanes()), mine, all);
    }
    group.exchange.finish();
  }

  private static void sendToEach(Collectives group, Memory mine, Blocks all) {
    Topology topology = group.topology;
    long bytes = all.bytes(group.rank);
    for (int peer : topology.others) {
      group.exchange.send(topology.link(peer, 0), mine, 0, bytes, AT_ONCE);
    }
    Blocks.place(mine, bytes, all.memory(group.rank), all.offset(group.rank));
    for (int peer : topology.others) {
      group.exchange.receiveSoon(
          topology.link(peer, 0), all.memory(peer), all.offset(peer), all.bytes(peer), AT_ONCE);
    }
  }

  private static void sumWithZeros(Collectives group, Memory mine, Blocks all, long longest) {
    Memory sum = group.smallScratch();
    sum.clear(0, longest * group.size);
    mine.copyTo(0, sum, longest * group.rank, all.bytes(group.rank));
    // A rank with children would start by waiting for them, so it sends them its header.
    for (int child : group.topology.hypercube.children) {
      group.exchange.send(group.topology.link(child, 0), sum, 0, 0, AT_ONCE);
    }
    group.allReduce(sum, sum, longest * group.size, DType.UINT8, ReduceOp.SUM);
    for (int owner = 0; owner < group.size; owner++) {
      sum.copyTo(longest * owner, all.memory(owner), all.offset(owner), all.bytes(owner));
    }
  }
}
