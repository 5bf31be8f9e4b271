package io.nuvec.distributed.mlx;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import java.util.ArrayList;
import java.util.List;

/**
 * Averages gradients with Python ranks, to the bits that they get.
 *
 * <p>Gradients are packed into buckets, and each bucket is one sum. MLX's {@code
 * nn.average_gradients} orders those sums by a graph that Java never sees, so {@link #average}
 * matches it for one bucket only. For several, Python calls {@code average_in_order} from {@code
 * nuvec_mlx.py}, at the root of this jar, and Java calls {@link #averageInOrder}.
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
   * Averages each of the buffers over all ranks, in place, where Python calls {@code
   * nn.average_gradients}. The calling thread keeps direct memory as large as the largest bucket of
   * several buffers.
   *
   * @param buffers the gradients, in the order of Python's {@code tree_flatten(gradients)}
   * @param bucketBytes Python's {@code all_reduce_size}. A bucket ends with the buffer that brings
   *     it to this size. At 0 or less, and if the types are mixed, each buffer is a bucket.
   * @throws IllegalArgumentException before any byte moves, if a buffer is not floating-point, is
   *     read-only or overlaps another
   * @throws UnsupportedOperationException before any byte moves, if there are several buckets on
   *     the {@code mlx} wire
   */
  public static void average(Group group, List<TypedBuffer> buffers, long bucketBytes) {
    check(buffers);
    if (group.size() == 1) {
      return;
    }
    List<List<TypedBuffer>> buckets = bucketsOf(buffers, bucketBytes);
    if (buckets.size() > 1 && isOnMlxWire(group)) {
      throw new UnsupportedOperationException(
          ("the gradients make %d buckets, which MLX sums in an order that Java cannot know. Either"
                  + " call MlxGradients.averageInOrder here and nuvec_mlx.average_in_order in Python,"
                  + " or make one bucket of gradients of one type: bucketBytes Long.MAX_VALUE here,"
                  + " and all_reduce_size=1 << 62 in Python.")
              .formatted(buckets.size()));
    }
    buckets.forEach(bucket -> averageInOneSum(group, bucket));
  }

  /** As {@link #averageInOrder(Group, List, long)} with buckets of 32 MiB, as in Python. */
  public static void averageInOrder(Group group, List<TypedBuffer> buffers) {
    averageInOrder(group, buffers, DEFAULT_BUCKET_BYTES);
  }

  /**
   * As {@link #average(Group, List, long)} for any number of buckets, where Python calls {@code
   * nuvec_mlx.average_in_order}. The ranks first compare the types and sizes of their gradients and
   * buckets.
   *
   * @throws IllegalStateException if those differ. The buffers are unchanged, and the group stays
   *     usable, unless a Python rank is in a compiled step that it cannot leave: then it is
   *     aborted.
   */
  public static void averageInOrder(Group group, List<TypedBuffer> buffers, long bucketBytes) {
    check(buffers);
    if (group.size() == 1) {
      return;
    }
    List<List<TypedBuffer>> buckets = bucketsOf(buffers, bucketBytes);
    GradientLayout.of(buckets).requireOnAllRanks(group);
    buckets.forEach(bucket -> averageInOneSum(group, bucket));
  }

  /** Throws if the group is down, since it may then come up on either wire. */
  private static boolean isOnMlxWire(Group group) {
    GroupHealth health = group.health();
    if (health.cause().isPresent()) {
      throw health.cause().get();
    }
    return "mlx".equals(health.details().get("wire"));
  }

  /** A group of one checks the whole list and changes nothing. The real calls each see a part. */
  private static synchronized void check(List<TypedBuffer> buffers) {
    if (!alone.health().isUp()) {
      alone = Distributed.single(); // An earlier caller was interrupted.
    }
    alone.allAverageFused(buffers);
  }

  private static List<List<TypedBuffer>> bucketsOf(List<TypedBuffer> buffers, long bucketBytes) {
    boolean mixed = buffers.stream().map(TypedBuffer::dtype).distinct().count() > 1;
    List<List<TypedBuffer>> buckets = new ArrayList<>();
    long room = 0;
    for (TypedBuffer buffer : buffers) {
      if (room <= 0) {
        buckets.add(new ArrayList<>());
        room = mixed ? 0 : Math.max(bucketBytes, 0);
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
