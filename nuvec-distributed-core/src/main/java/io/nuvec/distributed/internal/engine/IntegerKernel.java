package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;

/**
 * Booleans and integers of every width, as lanes of a long. Java 17 vectorizes no integer
 * comparison, but it does vectorize the masks and subtractions that stand for one here.
 *
 * <p>{@code tops} has the highest bit of each lane set. Its complement is avoided: with that in a
 * loop, Java 17 vectorizes only in some runs.
 */
final class IntegerKernel extends Kernel {
  private static final int LENGTH = BLOCK_BYTES / Long.BYTES;
  private static final long BYTE_TOPS = 0x8080_8080_8080_8080L;

  private final long[] x;
  private final long[] y;

  IntegerKernel() {
    this(new long[padded(BLOCK_BYTES) / Long.BYTES], new long[LENGTH]);
  }

  private IntegerKernel(long[] x, long[] y) {
    super(x, y);
    this.x = x;
    this.y = y;
  }

  @Override
  void combine(DType type, ReduceOp op, int bytes) {
    // Lanes past the end hold leftovers, which do no harm and are not copied out.
    int count = (bytes + Long.BYTES - 1) / Long.BYTES;
    if (type == DType.BOOL) {
      if (op == ReduceOp.MIN) {
        and(x, y, count);
      } else {
        or(x, y, count);
      }
    } else if (op == ReduceOp.SUM) {
      sum(x, y, tops(type), count);
    } else {
      long signs = isSigned(type) ? tops(type) : 0;
      // Flipping the sign bits gives unsigned order, and flipping all bits reverses it.
      long flip = op == ReduceOp.MAX ? signs : ~signs;
      greatest(x, y, tops(type), Byte.SIZE * type.byteSize() - 1, flip, count);
    }
  }

  private static void sum(long[] x, long[] y, long tops, int count) {
    for (int i = 0; i < count; i++) {
      long a = x[i];
      long b = y[i];
      long aTops = a & tops;
      long bTops = b & tops;
      x[i] = ((a ^ aTops) + (b ^ bTops)) ^ (aTops ^ bTops);
    }
  }

  /** Keeps in each lane the value that is the greater, unsigned, once XORed with {@code flip}. */
  private static void greatest(long[] x, long[] y, long tops, int topShift, long flip, int count) {
    for (int i = 0; i < count; i++) {
      long a = x[i] ^ flip;
      long b = y[i] ^ flip;
      long differing = a ^ b;
      long lowsAtLeast = (a | tops) - (b ^ (b & tops));
      // Where the top bits differ they decide, and elsewhere the lower bits do.
      long atLeast = (lowsAtLeast ^ ((lowsAtLeast ^ a) & differing)) & tops;
      long keep = atLeast | (atLeast - (atLeast >>> topShift));
      x[i] = y[i] ^ (differing & keep);
    }
  }

  private static void or(long[] x, long[] y, int count) {
    for (int i = 0; i < count; i++) {
      x[i] = nonZeroTops(x[i] | y[i]) >>> 7;
    }
  }

  private static void and(long[] x, long[] y, int count) {
    // As one loop it would be too long to vectorize.
    for (int i = 0; i < count; i++) {
      y[i] = nonZeroTops(y[i]);
    }
    for (int i = 0; i < count; i++) {
      x[i] = (nonZeroTops(x[i]) & y[i]) >>> 7;
    }
  }

  private static long nonZeroTops(long bytes) {
    return (((bytes & ~BYTE_TOPS) + ~BYTE_TOPS) | bytes) & BYTE_TOPS;
  }

  private static long tops(DType type) {
    return switch (type.byteSize()) {
      case 1 -> BYTE_TOPS;
      case 2 -> 0x8000_8000_8000_8000L;
      case 4 -> 0x8000_0000_8000_0000L;
      default -> Long.MIN_VALUE;
    };
  }

  private static boolean isSigned(DType type) {
    return type == DType.INT8 || type == DType.INT16 || type == DType.INT32 || type == DType.INT64;
  }
}
