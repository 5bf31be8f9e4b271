package io.nuvec.distributed.internal.reduce;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import java.util.Arrays;

/** Float64, done as in {@link FloatKernel}. Java cannot share a loop between primitive types. */
@SuppressWarnings("IdentityBinaryExpression")
final class DoubleKernel extends Kernel {
  private static final int LENGTH = BLOCK_BYTES / Double.BYTES;
  private static final double[] ZEROS = new double[LENGTH];

  private final double[] x;
  private final double[] y;

  DoubleKernel() {
    this(new double[LENGTH], new double[LENGTH]);
  }

  private DoubleKernel(double[] x, double[] y) {
    super(x, y);
    this.x = x;
    this.y = y;
  }

  @Override
  void combine(DType type, ReduceOp op, int bytes) {
    int count = bytes / Double.BYTES;
    switch (op) {
      case SUM -> sum(x, y, count);
      case MAX -> max(x, y, count);
      case MIN -> min(x, y, count);
    }
    canonicalizeNans(count);
  }

  @Override
  void divide(DType type, int divisor, int bytes) {
    int count = bytes / Double.BYTES;
    quotient(x, y, divisor, count);
    canonicalizeNans(count);
  }

  private void canonicalizeNans(int count) {
    int first = Arrays.mismatch(y, 0, count, ZEROS, 0, count);
    for (int i = first < 0 ? count : first; i < count; i++) {
      if (Double.isNaN(x[i])) {
        x[i] = Double.NaN;
      }
    }
  }

  private static void sum(double[] x, double[] y, int count) {
    for (int i = 0; i < count; i++) {
      double result = x[i] + y[i];
      x[i] = result;
      y[i] = result - result;
    }
  }

  private static void max(double[] x, double[] y, int count) {
    for (int i = 0; i < count; i++) {
      double result = Math.max(x[i], y[i]);
      x[i] = result;
      y[i] = result - result;
    }
  }

  private static void min(double[] x, double[] y, int count) {
    for (int i = 0; i < count; i++) {
      double result = Math.min(x[i], y[i]);
      x[i] = result;
      y[i] = result - result;
    }
  }

  private static void quotient(double[] x, double[] y, double divisor, int count) {
    for (int i = 0; i < count; i++) {
      double result = x[i] / divisor;
      x[i] = result;
      y[i] = result - result;
    }
  }
}
