package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import java.util.Arrays;

/**
 * Float32, and the sums and quotients of complex numbers.
 *
 * <p>Which NaN an instruction yields depends on the processor and on the order of its operands, so
 * NaNs are replaced. A test for one would keep a loop scalar. Instead results are multiplied by
 * zero, which gives zero for all that are finite, and an intrinsic looks for anything else.
 */
final class FloatKernel extends Kernel {
  private static final int LENGTH = BLOCK_BYTES / Float.BYTES;
  private static final int EIGHTH = LENGTH / 8;
  private static final float[] ZEROS = new float[LENGTH];

  private final float[] x;
  private final float[] y;

  FloatKernel() {
    this(new float[padded(BLOCK_BYTES) / Float.BYTES], new float[LENGTH]);
  }

  private FloatKernel(float[] x, float[] y) {
    super(x, y);
    this.x = x;
    this.y = y;
  }

  @Override
  void combine(DType type, ReduceOp op, int bytes) {
    int count = bytes / Float.BYTES;
    if (op == ReduceOp.SUM && count < LENGTH) {
      // Starting and ending a vector loop is most of a short block's time, so it gets only one.
      sumAndProbe(x, y, count);
      canonicalizeIfProbed(count, count);
      return;
    }
    switch (op) {
      case SUM -> sum(x, y, count);
      case MAX -> max(x, y, count);
      case MIN -> min(x, y, count);
    }
    canonicalizeNans(count);
  }

  @Override
  void divide(DType type, int divisor, int bytes) {
    divide(divisor, bytes / Float.BYTES);
  }

  void divide(float divisor, int count) {
    quotient(x, divisor, count);
    canonicalizeNans(count);
  }

  /** Fills the left block with -0.0, the one value that changes no sum. */
  void clear(int count) {
    Arrays.fill(x, 0, count, -0f);
  }

  /** Leaves NaNs as they come. */
  void addScaled(float factor, int count) {
    sumScaled(x, y, factor, count);
  }

  private void canonicalizeNans(int count) {
    canonicalizeIfProbed(count, count == LENGTH ? probeWholeBlock(x, y) : probe(x, y, count));
  }

  private void canonicalizeIfProbed(int count, int probes) {
    if (Arrays.mismatch(y, 0, probes, ZEROS, 0, probes) >= 0) {
      for (int i = 0; i < count; i++) {
        if (Float.isNaN(x[i])) {
          x[i] = Float.NaN;
        }
      }
    }
  }

  private static int probe(float[] x, float[] probes, int count) {
    for (int i = 0; i < count; i++) {
      probes[i] = Math.abs(x[i] * 0);
    }
    return count;
  }

  /** Eight elements share a probe, since a sum with a NaN in it is NaN. */
  private static int probeWholeBlock(float[] x, float[] probes) {
    for (int i = 0; i < EIGHTH; i++) {
      float front = (x[i] + x[i + EIGHTH]) + (x[i + 2 * EIGHTH] + x[i + 3 * EIGHTH]);
      float back =
          (x[i + 4 * EIGHTH] + x[i + 5 * EIGHTH]) + (x[i + 6 * EIGHTH] + x[i + 7 * EIGHTH]);
      probes[i] = Math.abs((front + back) * 0);
    }
    return EIGHTH;
  }

  private static void sum(float[] x, float[] y, int count) {
    for (int i = 0; i < count; i++) {
      x[i] += y[i];
    }
  }

  private static void sumScaled(float[] x, float[] y, float factor, int count) {
    for (int i = 0; i < count; i++) {
      x[i] += y[i] * factor;
    }
  }

  private static void sumAndProbe(float[] x, float[] y, int count) {
    for (int i = 0; i < count; i++) {
      float sum = x[i] + y[i];
      x[i] = sum;
      y[i] = Math.abs(sum * 0);
    }
  }

  private static void max(float[] x, float[] y, int count) {
    for (int i = 0; i < count; i++) {
      x[i] = Math.max(x[i], y[i]);
    }
  }

  private static void min(float[] x, float[] y, int count) {
    for (int i = 0; i < count; i++) {
      x[i] = Math.min(x[i], y[i]);
    }
  }

  private static void quotient(float[] x, float divisor, int count) {
    for (int i = 0; i < count; i++) {
      x[i] /= divisor;
    }
  }
}
