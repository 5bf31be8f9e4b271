package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.link.BufferPool;
import io.nuvec.distributed.internal.memory.BufferMemory;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.memory.OverlapFinder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sums or averages a list of buffers. Small ones of one type that follow each other are packed into
 * a bucket, and each bucket or large buffer is one {@link AllReduce}. With a wire type, all pass
 * through the bucket in a {@link Bfloat16Sum}.
 */
public final class FusedSum implements Collectives.Pooled {
  /** Small enough to stay in the cache from packing to unpacking. */
  private static final long BUCKET = 512 * 1024;

  /** Each sum waits for the network's delay, which costs more than missing the cache. */
  private static final long BUCKET_BETWEEN_HOSTS = 8 * BUCKET;

  private final Collectives group;
  private final long bucketBytes;
  private final OverlapFinder overlaps = new OverlapFinder();
  private @Nullable BufferMemory bucket;
  private @Nullable Bfloat16Sum bfloat16Sum;

  private FusedSum(Collectives group) {
    this.group = group;
    bucketBytes = group.topology.placement.spansHosts() ? BUCKET_BETWEEN_HOSTS : BUCKET;
  }

  public static void run(CallScope call, List<TypedBuffer> buffers, boolean average) {
    List<TypedBuffer> list = Arguments.indexable(buffers);
    FusedSum fused = of(call.group());
    fused.begin(call, list, Call.MIXED_TYPES, average);
    fused.schedule(list, average ? FusedSum::average : FusedSum::sum);
  }

  public static void withWireType(
      CallScope call, List<TypedBuffer> buffers, DType wireType, boolean average) {
    Collectives group = call.group();
    List<TypedBuffer> list = Arguments.indexable(buffers);
    if (present(wireType, "wireType") != DType.BFLOAT16) {
      throw new IllegalArgumentException(
          "wireType is "
              + wireType
              + ", but only BFLOAT16 can be one. Leave it out to send elements as they are.");
    }
    group.wiring.requireNuvecWire("a wireType");
    FusedSum fused = of(group);
    long count = fused.begin(call, list, wireType, average);
    if (group.size > 1 && count > 0) {
      fused.bfloat16Sum().run(list, average ? group.size : 1);
    } else {
      fused.schedule(list, average ? FusedSum::average : FusedSum::sum);
    }
  }

  static FusedSum of(Collectives group) {
    return group.kept(FusedSum.class, FusedSum::new);
  }

  /** Checks the buffers, begins the call, and returns how many elements they have. */
  long begin(CallScope call, List<TypedBuffer> buffers, DType wireType, boolean average) {
    long count = 0;
    long bytes = 0;
    OverlapFinder.Pair overlap;
    try {
      for (int i = 0; i < buffers.size(); i++) {
        TypedBuffer buffer = writable(buffers.get(i), "one of the buffers");
        checkType(buffer, i, wireType, average);
        count += buffer.count();
        bytes += memoryOf(buffer).size();
        overlaps.add(memoryOf(buffer));
      }
      overlap = overlaps.find();
    } finally {
      overlaps.clear();
    }
    if (overlap != null) {
      throw new IllegalArgumentException(
          ("buffers %d and %d overlap, so their common elements would be summed twice. List each"
                  + " element once, also of weights that are tied.")
              .formatted(overlap.first(), overlap.second()));
    }
    call.begin(count, wireType, call.layout().record(buffers));
    call.countBytes(bytes);
    return count;
  }

  void schedule(List<TypedBuffer> buffers, BucketSum step) {
    // On MLX's wire each buffer is a sum of its own, which a Python rank can match.
    boolean mlx = group.wiring.wire() == Wiring.Wire.MLX;
    if (buffers.isEmpty() && !mlx) {
      group.barrier();
    }
    for (int start = 0; start < buffers.size(); ) {
      int end = mlx || group.size == 1 ? start + 1 : endOfBucket(buffers, start);
      TypedBuffer first = buffers.get(start);
      if (end == start + 1) {
        step.apply(group, memoryOf(first), memoryOf(first).size(), first.dtype());
      } else {
        long bytes = copy(buffers, start, end, bucket(), /* packing= */ true);
        step.apply(group, bucket(), bytes, first.dtype());
        copy(buffers, start, end, bucket(), /* packing= */ false);
      }
      start = end;
    }
  }

  @Override
  public void release() {
    if (bucket != null) {
      BufferMemory given = bucket;
      bucket = null;
      BufferPool.give(given);
    }
  }

  private static void sum(Collectives group, Memory data, long bytes, DType type) {
    group.allReduce(data, data, bytes, type, ReduceOp.SUM);
  }

  private static void average(Collectives group, Memory data, long bytes, DType type) {
    // On MLX's wire the bits are MLX's, which rounds after each addition.
    if (HalfSum.isHalf(type) && group.wiring.wire() == Wiring.Wire.NUVEC) {
      HalfSum.average(group).allReduce(data, data, bytes, type);
    } else if (group.size > 1) {
      sum(group, data, bytes, type);
      group.exchange.reducer().divide(type, data, 0, bytes, group.size);
    }
  }

  private static void checkType(TypedBuffer buffer, int index, DType wireType, boolean average) {
    if (wireType == DType.BFLOAT16 && buffer.dtype() != DType.FLOAT32) {
      throw new IllegalArgumentException(
          "buffer %d is %s, but only float32 can travel as bfloat16. Sum it in a call without a wireType."
              .formatted(index, buffer));
    } else if (average && !buffer.dtype().isFloatingPoint()) {
      throw new IllegalArgumentException(
          "buffer %d is %s, but an average needs a floating-point type. Use allSumFused."
              .formatted(index, buffer));
    }
  }

  private int endOfBucket(List<TypedBuffer> buffers, int start) {
    DType type = buffers.get(start).dtype();
    long total = 0;
    int end = start;
    while (end < buffers.size() && buffers.get(end).dtype() == type) {
      long bytes = buffers.get(end).count() * type.byteSize();
      total += bytes;
      // From a quarter of a bucket, two copies cost more than the call that they would save.
      if (bytes >= bucketBytes / 4 || total > bucketBytes) {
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
      bucket = BufferPool.take(bucketBytes);
    }
    return bucket;
  }

  private Bfloat16Sum bfloat16Sum() {
    if (bfloat16Sum == null) {
      bfloat16Sum = new Bfloat16Sum(group, bucket());
    }
    return bfloat16Sum;
  }

  /** What is done, in place, with each bucket or large buffer. */
  interface BucketSum {
    void apply(Collectives group, Memory data, long bytes, DType type);
  }
}
