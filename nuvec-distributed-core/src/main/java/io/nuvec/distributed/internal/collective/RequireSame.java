package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Topology.SMALL;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.util.MemberNames;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/**
 * Compares buffers between ranks by 64-bit digests. One small {@link AllReduce} gives the greatest
 * and the least digest of each buffer. Only if those differ do the ranks gather who has which.
 */
public final class RequireSame {
  /** A digest and its complement, whose maximum is the complement of the least digest. */
  private static final int BOUNDS = 2 * Long.BYTES;

  private static final int BUFFERS_PER_STEP = (int) (SMALL / BOUNDS);
  private static final int BLOCK_BYTES = 32 * 1024;

  private final Memory bounds = Memory.allocate(SMALL);
  private final ByteBuffer blockBytes = ByteBuffer.allocate(BLOCK_BYTES);
  private final Memory block = Memory.wrap(blockBytes);

  // Processors have instructions for both, and their polynomials share no factor.
  private final CRC32 crc32 = new CRC32();
  private final CRC32C crc32c = new CRC32C();

  private final Collectives group;

  private RequireSame(Collectives group) {
    this.group = group;
  }

  public static void run(CallScope call, List<TypedBuffer> buffers) {
    call.group().kept(RequireSame.class, RequireSame::new).compare(call, buffers);
  }

  private void compare(CallScope call, List<TypedBuffer> buffers) {
    List<TypedBuffer> list = Arguments.indexable(buffers);
    long count = 0;
    long bytes = 0;
    for (int i = 0; i < list.size(); i++) {
      TypedBuffer buffer = present(list.get(i), "one of the buffers");
      count += buffer.count();
      bytes += memoryOf(buffer).size();
    }
    call.begin(count, Call.MIXED_TYPES, call.layout().record(list));
    call.countBytes(bytes);
    if (list.isEmpty()) {
      group.barrier();
    }
    for (int first = 0; first < list.size() && group.size > 1; first += BUFFERS_PER_STEP) {
      int differing = findDifference(list, first, Math.min(list.size() - first, BUFFERS_PER_STEP));
      if (differing >= 0) {
        throw call.refuseTogether(whoDiffers(call.names(), differing, list.get(differing)));
      }
    }
  }

  /** The index of the first of these buffers that is not the same on all ranks, or -1. */
  private int findDifference(List<TypedBuffer> list, int first, int count) {
    for (int i = 0; i < count; i++) {
      long digest = digestOf(list.get(first + i));
      long at = (long) i * BOUNDS;
      bounds.setBits(at, Long.BYTES, digest);
      bounds.setBits(at + Long.BYTES, Long.BYTES, ~digest);
    }
    group.allReduce(bounds, bounds, (long) count * BOUNDS, DType.INT64, ReduceOp.MAX);
    for (int i = 0; i < count; i++) {
      long at = (long) i * BOUNDS;
      if (bounds.getBits(at, Long.BYTES) != ~bounds.getBits(at + Long.BYTES, Long.BYTES)) {
        return first + i;
      }
    }
    return -1;
  }

  /** Blames the ranks that differ from most others, or in a tie from the lowest. */
  private IllegalStateException whoDiffers(MemberNames names, int index, TypedBuffer buffer) {
    int size = group.size;
    Memory mine = Memory.allocate(Long.BYTES);
    mine.setBits(0, Long.BYTES, digestOf(buffer));
    Memory all = Memory.allocate((long) size * Long.BYTES);
    group.allGather(mine, new Parts(size).even(all, Long.BYTES), Long.BYTES);
    Map<Long, List<Integer>> ranksByDigest = new LinkedHashMap<>();
    for (int peer = 0; peer < size; peer++) {
      long digest = all.getBits((long) peer * Long.BYTES, Long.BYTES);
      ranksByDigest.computeIfAbsent(digest, unused -> new ArrayList<>()).add(peer);
    }
    List<Integer> most = Collections.max(ranksByDigest.values(), Comparator.comparing(List::size));
    List<Integer> others =
        IntStream.range(0, size).filter(peer -> !most.contains(peer)).boxed().toList();
    return new IllegalStateException(
        "buffer %d (%s) is not the same on all ranks: %s other bits than %s"
            .formatted(index, buffer, names.have(others), names.of(most)));
  }

  private long digestOf(TypedBuffer buffer) {
    Memory data = memoryOf(buffer);
    crc32.reset();
    crc32c.reset();
    for (long at = 0; at < data.size(); at += BLOCK_BYTES) {
      // Gigabytes take a while, in which the group may fail or its links need tending.
      group.exchange.moveWithoutWaiting();
      int bytes = (int) Math.min(BLOCK_BYTES, data.size() - at);
      data.copyTo(at, block, 0, bytes);
      crc32.update(blockBytes.clear().limit(bytes));
      crc32c.update(blockBytes.clear().limit(bytes));
    }
    return (crc32.getValue() << Integer.SIZE) | crc32c.getValue();
  }
}
