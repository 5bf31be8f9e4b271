package io.nuvec.distributed.internal.reduce;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.Arrays;

/**
 * Combines runs of elements. One thread at a time may use an instance, which allocates nothing once
 * warm.
 *
 * <p>A result's bits depend neither on the order of the operands nor on how the code was compiled,
 * since two ranks may each compute it: every NaN is the canonical one, 0.0 is greater than -0.0,
 * and a boolean is 0 or 1. Offsets and lengths are in bytes; lengths are whole elements.
 */
public final class Reducer {
  private static final int BLOCK_BYTES = 8192;
  private static final int SCALAR_ELEMENTS = 8;
  private static final float[] ZEROS = new float[BLOCK_BYTES / Float.BYTES];

  private final float[] x = new float[ZEROS.length];
  private final float[] y = new float[ZEROS.length];
  private final Memory xMemory = new ArrayMemory(x);
  private final Memory yMemory = new ArrayMemory(y);

  /** Sets {@code out} to {@code a op b}. It may be the very range of {@code a}. */
  public void combine(
      DType type,
      ReduceOp op,
      Memory a,
      long aOffset,
      Memory b,
      long bOffset,
      Memory out,
      long outOffset,
      long bytes) {
    int width = type.byteSize();
    if (type == DType.FLOAT32 && op == ReduceOp.SUM && bytes > (long) SCALAR_ELEMENTS * width) {
      for (long at = 0; at < bytes; at += BLOCK_BYTES) {
        int run = (int) Math.min(BLOCK_BYTES, bytes - at);
        a.copyTo(aOffset + at, xMemory, 0, run);
        b.copyTo(bOffset + at, yMemory, 0, run);
        sum(x, y, run / Float.BYTES);
        xMemory.copyTo(0, out, outOffset + at, run);
      }
      return;
    }
    for (long at = 0; at < bytes; at += width) {
      long left = a.getBits(aOffset + at, width);
      long right = b.getBits(bOffset + at, width);
      out.setBits(outOffset + at, width, Scalars.combine(type, op, left, right));
    }
  }

  /** Divides floating-point or complex elements in place. */
  public void divide(DType type, Memory data, long offset, long bytes, int divisor) {
    int width = type.byteSize();
    for (long at = offset; at < offset + bytes; at += width) {
      data.setBits(at, width, Scalars.divide(type, data.getBits(at, width), divisor));
    }
  }

  @SuppressWarnings("IdentityBinaryExpression") // Zero unless the sum is NaN or infinite.
  private static void sum(float[] x, float[] y, int count) {
    for (int i = 0; i < count; i++) {
      float sum = x[i] + y[i];
      x[i] = sum;
      y[i] = sum - sum;
    }
    if (Arrays.mismatch(y, 0, count, ZEROS, 0, count) >= 0) {
      for (int i = 0; i < count; i++) {
        if (Float.isNaN(x[i])) {
          x[i] = Float.NaN;
        }
      }
    }
  }
}
