package io.nuvec.distributed.faults;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;

/**
 * Calls whose kind, size and values follow from the generation and the step, so that a stale or
 * misplaced byte changes a result. It checks every element.
 */
final class Workload {
  private static final int[] COUNTS = {0, 1, 7, 1000, 20_001, 150_000};
  private static final int SMALL_COUNTS = 4;
  private static final int MOST_RANKS = 5;

  private final TypedBuffer input = TypedBuffer.allocate(DType.INT32, 150_000);
  private final TypedBuffer output = TypedBuffer.of(new int[MOST_RANKS * 150_000]);

  private final boolean light;

  /** A light workload makes only one in eight of its large calls. */
  Workload(boolean light) {
    this.light = light;
  }

  /** Makes one call, and says whether its result was right. */
  boolean call(Group group, long step) {
    SplittableRandom random = new SplittableRandom((group.generation() << 32) + step);
    boolean small = light && random.nextInt(8) != 0;
    int count = COUNTS[random.nextInt(small ? SMALL_COUNTS : COUNTS.length)];
    int salt = random.nextInt();
    int size = group.size();
    TypedBuffer in = input.slice(0, count);
    TypedBuffer out = output.slice(0, count);
    for (int i = 0; i < count; i++) {
      in.setLong(i, value(salt, group.rank(), i));
    }
    return switch (random.nextInt(6)) {
      case 0 -> {
        TypedBuffer all = output.slice(0, (long) size * count);
        group.allGather(in, all);
        yield holds(all, i -> value(salt, i / count, i % count));
      }
      case 1 -> {
        int root = random.nextInt(size);
        group.broadcast(in, root);
        yield holds(in, i -> value(salt, root, i));
      }
      case 2 -> {
        int left = (group.rank() + size - 1) % size;
        group.sendRecv(in, (group.rank() + 1) % size, out, left);
        yield holds(out, i -> value(salt, left, i));
      }
      default -> {
        group.allReduce(in, out, ReduceOp.SUM);
        yield holds(out, i -> sum(salt, size, i));
      }
    };
  }

  /** Makes one sum in place, and says whether its result was right. */
  static boolean sum(Group group, int count) {
    int[] data = new int[count];
    Arrays.setAll(data, i -> value(count, group.rank(), i));
    group.allSum(data);
    return holds(TypedBuffer.of(data), i -> sum(count, group.size(), i));
  }

  private static int value(int salt, int rank, int index) {
    return (salt + index) * (2 * rank + 3) + rank;
  }

  private static int sum(int salt, int size, int index) {
    int sum = 0;
    for (int rank = 0; rank < size; rank++) {
      sum += value(salt, rank, index);
    }
    return sum;
  }

  private static boolean holds(TypedBuffer data, IntUnaryOperator expected) {
    for (int i = 0; i < data.count(); i++) {
      if (data.getLong(i) != expected.applyAsInt(i)) {
        return false;
      }
    }
    return true;
  }
}
