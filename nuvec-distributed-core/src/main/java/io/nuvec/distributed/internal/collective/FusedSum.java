package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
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
public class FusedSum extends CallDescriptor {
  /** Small enough to stay in the cache from packing to unpacking. */
  private static final long BUCKET = 512 * 1024;

  /** Each sum waits for the network's delay, which costs more than missing the cache. */
  private static final long BUCKET_BETWEEN_HOSTS = 8 * BUCKET;

  /** In the header of a call without a wire type. */
  static final DType AS_THEY_ARE = DType.UINT8;

  private final long bucketBytes;
  private final boolean average;
  private final OverlapFinder overlaps = new OverlapFinder();
  private @Nullable List<TypedBuffer> buffers;
  private boolean narrowed;
  private @Nullable DType wireType;
  private @Nullable BufferMemory bucket;
  private @Nullable Bfloat16Sum bfloat16Sum;

  protected FusedSum(Operation operation, Collectives group) {
    super(operation, group);
    average = operation == Operation.ALL_AVERAGE_FUSED;
    bucketBytes = topology.placement.spansHosts() ? BUCKET_BETWEEN_HOSTS : BUCKET;
  }

  static String describe(Operation operation, Call call) {
    String wire = call.type() == AS_THEY_ARE ? "" : ", as " + call.typeName();
    return "%s(%d elements in all, layout %08x%s)"
        .formatted(operation.method(), call.count(), call.detail(), wire);
  }

  final FusedSum with(List<TypedBuffer> buffers) {
    this.buffers = buffers;
    narrowed = false;
    return this;
  }

  final FusedSum with(List<TypedBuffer> buffers, DType wireType) {
    this.buffers = buffers;
    this.wireType = wireType;
    narrowed = true;
    return this;
  }

  @Override
  public final long perform(CallSequence sequence) {
    List<TypedBuffer> list = Arguments.indexable(buffers);
    checkOptions();
    long count = 0;
    long bytes = 0;
    for (int i = 0; i < list.size(); i++) {
      TypedBuffer buffer = writable(list.get(i), "one of the buffers");
      checkType(buffer, i);
      count += buffer.count();
      Memory memory = memoryOf(buffer);
      bytes += memory.size();
      overlaps.add(memory);
    }
    OverlapFinder.Pair overlap = overlaps.find();
    if (overlap != null) {
      throw new IllegalArgumentException(
          ("buffers %d and %d overlap, so their common elements would be summed twice. List each"
                  + " element once, also of weights that are tied.")
              .formatted(overlap.first(), overlap.second()));
    }
    int digest = sequence.fusedLayout().record(list);
    sequence.beginCollective(
        count, shape(narrowed ? DType.BFLOAT16 : AS_THEY_ARE, ReduceOp.SUM, digest));
    if (narrowed && size > 1 && count > 0) {
      bfloat16Sum().run(list, average ? size : 1);
    } else {
      schedule(list);
    }
    return bytes;
  }

  @Override
  public final void clear() {
    buffers = null;
    overlaps.clear();
  }

  protected void schedule(List<TypedBuffer> buffers) {
    if (buffers.isEmpty()) {
      group.barrier().schedule();
    }
    for (int start = 0; start < buffers.size(); ) {
      int end = size == 1 ? start + 1 : endOfBucket(buffers, start);
      if (end == start + 1) {
        sumAlone(buffers.get(start));
      } else {
        Memory packed = bucket();
        long bytes = copy(buffers, start, end, packed, /* packing= */ true);
        sum(packed, bytes, buffers.get(start).dtype());
        copy(buffers, start, end, packed, /* packing= */ false);
      }
      start = end;
    }
  }

  protected final void sumAlone(TypedBuffer buffer) {
    Memory memory = memoryOf(buffer);
    sum(memory, memory.size(), buffer.dtype());
  }

  @Override
  final void close() {
    if (bucket != null) {
      BufferMemory given = bucket;
      bucket = null;
      bfloat16Sum = null;
      BufferPool.give(given);
    }
  }

  /** Checks the arguments other than the buffers. */
  void checkOptions() {
    if (narrowed) {
      checkWireType();
    }
  }

  private void checkWireType() {
    if (present(wireType, "wireType") != DType.BFLOAT16) {
      throw new IllegalArgumentException(
          "wireType is "
              + wireType
              + ", but only BFLOAT16 can be one. Leave it out to send elements as they are.");
    }
    group.wiring.requireVersion2("a wireType");
  }

  private void checkType(TypedBuffer buffer, int index) {
    if (narrowed && buffer.dtype() != DType.FLOAT32) {
      throw new IllegalArgumentException(
          "buffer %d is %s, but only float32 can travel as bfloat16. Sum it in a call without a wireType."
              .formatted(index, buffer));
    } else if (operation() != Operation.ALL_SUM_FUSED && !buffer.dtype().isFloatingPoint()) {
      throw new IllegalArgumentException(
          "buffer %d is %s, but an average needs a floating-point type. Use allSumFused."
              .formatted(index, buffer));
    }
  }

  private void sum(Memory data, long bytes, DType type) {
    group.allReduce().schedule(data, data, bytes, type, ReduceOp.SUM);
    if (average && size > 1) {
      exchange.reducer().divide(type, data, 0, bytes, size);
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
}
