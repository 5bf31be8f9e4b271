package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.link.BufferPool;
import io.nuvec.distributed.internal.memory.BufferMemory;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sums a list of buffers, packing runs of small ones of one type into a bucket. */
public final class Fusion {
  /** Small enough to stay in the cache from packing to unpacking. */
  private static final long BUCKET = 512 * 1024;

  /** From here two copies cost more than the call that they would save. */
  private static final long TRAVELS_ALONE = BUCKET / 4;

  private final Schedules schedules;
  private final Exchange exchange;
  private final int size;
  private final boolean packs;
  private @Nullable BufferMemory bucket;

  public Fusion(Wiring wiring, Schedules schedules, Exchange exchange) {
    this.schedules = schedules;
    this.exchange = exchange;
    size = wiring.size();
    packs = wiring.wire() == Wiring.Wire.NUVEC;
  }

  /** A digest of the buffers' types and counts, for the call's header. */
  @SuppressWarnings("EnumOrdinal")
  public static int layoutOf(List<TypedBuffer> buffers) {
    long digest = 0;
    for (int i = 0; i < buffers.size(); i++) {
      TypedBuffer buffer = buffers.get(i);
      digest =
          (digest + (buffer.count() << 8) + buffer.dtype().ordinal() + 1) * 0x9E3779B97F4A7C15L;
      digest ^= digest >>> 32;
    }
    return (int) digest;
  }

  /** The list must have fast random access. */
  public void sum(List<TypedBuffer> buffers, boolean average) {
    if (buffers.isEmpty() && packs) {
      schedules.barrier();
    }
    for (int start = 0; start < buffers.size(); ) {
      int end = packs ? endOfBucket(buffers, start) : start + 1;
      DType type = buffers.get(start).dtype();
      if (end == start + 1) {
        Memory alone = memoryOf(buffers.get(start));
        sum(alone, alone.size(), type, average);
      } else {
        Memory packed = bucket();
        sum(packed, copy(buffers, start, end, packed, /* packing= */ true), type, average);
        copy(buffers, start, end, packed, /* packing= */ false);
      }
      start = end;
    }
  }

  /** No thread may be in a call, now or later. */
  public void close() {
    if (bucket != null) {
      BufferPool.give(bucket);
    }
  }

  private void sum(Memory data, long bytes, DType type, boolean average) {
    schedules.allReduce(data, data, bytes, type, ReduceOp.SUM);
    if (average && size > 1) {
      exchange.reducer().divide(type, data, 0, bytes, size);
    }
  }

  private static int endOfBucket(List<TypedBuffer> buffers, int start) {
    DType type = buffers.get(start).dtype();
    long total = 0;
    int end = start;
    while (end < buffers.size() && buffers.get(end).dtype() == type) {
      long bytes = buffers.get(end).count() * type.byteSize();
      total += bytes;
      if (bytes >= TRAVELS_ALONE || total > BUCKET) {
        break;
      }
      end++;
    }
    return Math.max(end, start + 1);
  }

  private static long copy(
      List<TypedBuffer> buffers, int start, int end, Memory packed, boolean packing) {
    long at = 0;
    for (int i = start; i < end; i++) {
      Memory memory = memoryOf(buffers.get(i));
      if (packing) {
        memory.copyTo(0, packed, at, memory.size());
      } else {
        packed.copyTo(at, memory, 0, memory.size());
      }
      at += memory.size();
    }
    return at;
  }

  private Memory bucket() {
    if (bucket == null) {
      bucket = BufferPool.take(BUCKET);
    }
    return bucket;
  }
}
