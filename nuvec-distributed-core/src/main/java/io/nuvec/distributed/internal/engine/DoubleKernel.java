package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import java.util.Arrays;

/** Float64, done as in {@link FloatKernel}. Java cannot share a loop between primitive types. */
final class DoubleKernel extends Kernel {
  private static final int LENGTH = BLOCK_BYTES / Double.BYTES;
  private static final int EIGHTH = LENGTH / 8;
  private static final double[] ZEROS = new double[LENGTH];

  private final double[] x;
  private final double[] y;

  DoubleKernel() {
    this(new double[padded(BLOCK_BYTES) / Double.BYTES], new double[LENGTH]);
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
    quotient(x, divisor, count);
    canonicalizeNans(count);
  }

  private void canonicalizeNans(int count) {
    int probes = count == LENGTH ? probeWholeBlock(x, y) : probe(x, y, count);
    if (Arrays.mismatch(y, 0, probes, ZEROS, 0, probes) >= 0) {
      for (int i = 0; i < count; i++) {
        if (Double.isNaN(x[i])) {
          x[i] = Double.NaN;
        }
      }
    }
  }

  private static int probe(double[] x, double[] probes, int count) {
    for (int i = 0; i < count; i++) {
      probes[i] = Math.abs(x[i] * 0);
    }
    return count;
  }

  /** Eight elements share a probe, since a sum with a NaN in it is NaN. */
  private static int probeWholeBlock(double[] x, double[] probes) {
    for (int i = 0; i < EIGHTH; i++) {
      double front = (x[i] + x[i + EIGHTH]) + (x[i + 2 * EIGHTH] + x[i + 3 * EIGHTH]);
      double back =
          (x[i + 4 * EIGHTH] + x[i + 5 * EIGHTH]) + (x[i + 6 * EIGHTH] + x[i + 7 * EIGHTH]);
      probes[i] = Math.abs((front + back) * 0);
    }
    return EIGHTH;
  }

  private static void sum(double[] x, double[] y, int count) {
    for (int i = 0; i < count; i++) {
      x[i] += y[i];
    }
  }

  private static void max(double[] x, double[] y, int count) {
    for (int i = 0; i < count; i++) {
      x[i] = Math.max(x[i], y[i]);
    }
  }

  private static void min(double[] x, double[] y, int count) {
    for (int i = 0; i < count; i++) {
      x[i] = Math.min(x[i], y[i]);
    }
  }

  private static void quotient(double[] x, double divisor, int count) {
    for (int i = 0; i < count; i++) {
      x[i] /= divisor;
    }
  }
}
