package io.nuvec.distributed.internal.reduce;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import java.util.Arrays;

/**
 * Float32, and the sums and quotients of complex numbers.
 *
 * <p>Which NaN an instruction yields depends on the processor and on the order of its operands. A
 * test for NaN would keep a loop scalar, so each loop stores {@code result - result}, which is zero
 * for a finite result, and an intrinsic then looks for anything else.
 */
@SuppressWarnings("IdentityBinaryExpression")
final class FloatKernel extends Kernel {
  private static final int LENGTH = BLOCK_BYTES / Float.BYTES;
  private static final float[] ZEROS = new float[LENGTH];

  private final float[] x;
  private final float[] y;

  FloatKernel() {
    this(new float[LENGTH], new float[LENGTH]);
  }

  private FloatKernel(float[] x, float[] y) {
    super(x, y);
    this.x = x;
    this.y = y;
  }

  @Override
  void combine(DType type, ReduceOp op, int bytes) {
    int count = bytes / Float.BYTES;
    switch (op) {
      case SUM -> sum(x, y, count);
      case MAX -> max(x, y, count);
      case MIN -> min(x, y, count);
    }
    canonicalizeNans(count);
  }

  @Override
  void divide(DType type, int divisor, int bytes) {
    int count = bytes / Float.BYTES;
    quotient(x, y, divisor, count);
    canonicalizeNans(count);
  }

  private void canonicalizeNans(int count) {
    int first = Arrays.mismatch(y, 0, count, ZEROS, 0, count);
    for (int i = first < 0 ? count : first; i < count; i++) {
      if (Float.isNaN(x[i])) {
        x[i] = Float.NaN;
      }
    }
  }

  private static void sum(float[] x, float[] y, int count) {
    for (int i = 0; i < count; i++) {
      float result = x[i] + y[i];
      x[i] = result;
      y[i] = result - result;
    }
  }

  private static void max(float[] x, float[] y, int count) {
    for (int i = 0; i < count; i++) {
      float result = Math.max(x[i], y[i]);
      x[i] = result;
      y[i] = result - result;
    }
  }

  private static void min(float[] x, float[] y, int count) {
    for (int i = 0; i < count; i++) {
      float result = Math.min(x[i], y[i]);
      x[i] = result;
      y[i] = result - result;
    }
  }

  private static void quotient(float[] x, float[] y, float divisor, int count) {
    for (int i = 0; i < count; i++) {
      float result = x[i] / divisor;
      x[i] = result;
      y[i] = result - result;
    }
  }
}
