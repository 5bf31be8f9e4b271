package io.nuvec.distributed.mlx;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import java.util.ArrayList;
import java.util.List;

/**
 * A Java rank's side of MLX's {@code nn.average_gradients}.
 *
 * <p>MLX is lazy, and orders its sums by the shape of the graph that it evaluates. So if the
 * gradients take more than one sum, <b>start the Python ranks with {@code MLX_BFS_MAX_WIDTH=1}</b>.
 * They then sum the last bucket first, as this class does. Nothing on MLX's wire shows another
 * order: the results are wrong, or the call times out.
 */
public final class MlxGradients {
  private static final long DEFAULT_BUCKET_BYTES = 32L << 20;

  /** Kept between calls, as direct memory is freed too late to take a bucket in every step. */
  private static final ThreadLocal<TypedBuffer> SCRATCH = new ThreadLocal<>();

  private static Group alone = Distributed.single();

  private MlxGradients() {}

  /** As {@link #average(Group, List, long)} with MLX's default, buckets of 32 MiB. */
  public static void average(Group group, List<TypedBuffer> buffers) {
    average(group, buffers, DEFAULT_BUCKET_BYTES);
  }

  /**
   * Averages each of the buffers over all ranks, in place, to the bits that the Python ranks get.
   * The calling thread keeps direct memory as large as the largest bucket of several buffers.
   *
   * @param buffers the gradients, in the order of Python's {@code tree_flatten(gradients)}
   * @param bucketBytes Python's {@code all_reduce_size}. A bucket ends with the buffer that brings
   *     it to this size. At 0 or less, and if the types are mixed, each buffer is a bucket.
   * @throws IllegalArgumentException before any byte moves, if a buffer is not floating-point, is
   *     read-only or overlaps another
   */
  public static void average(Group group, List<TypedBuffer> buffers, long bucketBytes) {
    check(buffers);
    if (group.size() == 1) {
      return;
    }
    boolean mixed = buffers.stream().map(TypedBuffer::dtype).distinct().count() > 1;
    List<List<TypedBuffer>> buckets = bucketsOf(buffers, mixed ? 0 : bucketBytes);
    for (int i = buckets.size() - 1; i >= 0; i--) {
      averageInOneSum(group, buckets.get(i));
    }
  }

  /** A group of one checks the whole list and changes nothing. The real calls each see a part. */
  private static synchronized void check(List<TypedBuffer> buffers) {
    if (!alone.health().isUp()) {
      alone = Distributed.single(); // An earlier caller was interrupted.
    }
    alone.allAverageFused(buffers);
  }

  private static List<List<TypedBuffer>> bucketsOf(List<TypedBuffer> buffers, long bucketBytes) {
    List<List<TypedBuffer>> buckets = new ArrayList<>();
    long room = 0;
    for (TypedBuffer buffer : buffers) {
      if (room <= 0) {
        buckets.add(new ArrayList<>());
        room = Math.max(bucketBytes, 0);
      }
      buckets.get(buckets.size() - 1).add(buffer);
      room -= buffer.count() * buffer.dtype().byteSize();
    }
    return buckets;
  }

  private static void averageInOneSum(Group group, List<TypedBuffer> bucket) {
    if (bucket.size() == 1) {
      group.allAverageFused(bucket);
      return;
    }
    TypedBuffer packed =
        scratch(bucket.get(0).dtype(), bucket.stream().mapToLong(TypedBuffer::count).sum());
    long offset = 0;
    for (TypedBuffer buffer : bucket) {
      packed.slice(offset, buffer.count()).copyFrom(buffer);
      offset += buffer.count();
    }
    group.allAverageFused(List.of(packed));
    offset = 0;
    for (TypedBuffer buffer : bucket) {
      packed.slice(offset, buffer.count()).copyTo(buffer);
      offset += buffer.count();
    }
  }

  private static TypedBuffer scratch(DType type, long count) {
    TypedBuffer scratch = SCRATCH.get();
    if (scratch == null || scratch.dtype() != type || scratch.count() < count) {
      scratch = TypedBuffer.allocate(type, count);
      SCRATCH.set(scratch);
    }
    return scratch.slice(0, count);
  }
}
