package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import java.util.Arrays;

/** A 16-bit float format from its definition: a table of its values, and a search of that table. */
final class HalfFormat {
  private static final HalfFormat FLOAT16 = new HalfFormat(5, 10);
  private static final HalfFormat BFLOAT16 = new HalfFormat(8, 7);
  private static final int SIGN = 0x8000;

  private final int infinity;
  private final int nan;

  /** By bit pattern. The last, for infinity, is the power of two that overflow rounds to. */
  private final double[] magnitudes;

  private HalfFormat(int exponentBits, int fractionBits) {
    int steps = 1 << fractionBits;
    int bias = (1 << (exponentBits - 1)) - 1;
    infinity = ((1 << exponentBits) - 1) * steps;
    nan = infinity + steps / 2;
    magnitudes = new double[infinity + 1];
    for (int bits = 0; bits <= infinity; bits++) {
      int exponent = bits / steps;
      double fraction = (double) (bits % steps) / steps;
      magnitudes[bits] =
          exponent == 0
              ? Math.scalb(fraction, 1 - bias)
              : Math.scalb(1 + fraction, exponent - bias);
    }
  }

  static HalfFormat of(DType type) {
    return type == DType.FLOAT16 ? FLOAT16 : BFLOAT16;
  }

  double value(long bits) {
    int index = (int) bits & ~SIGN;
    double magnitude =
        index < infinity
            ? magnitudes[index]
            : index == infinity ? Double.POSITIVE_INFINITY : Double.NaN;
    return (bits & SIGN) == 0 ? magnitude : -magnitude;
  }

  /** The nearest value's bits, and of two the even ones. */
  int nearest(double value) {
    if (Double.isNaN(value)) {
      return nan;
    }
    double magnitude = Math.min(Math.abs(value), magnitudes[infinity]);
    int index = Arrays.binarySearch(magnitudes, magnitude);
    if (index < 0) {
      int above = -index - 1;
      double middle = (magnitudes[above - 1] + magnitudes[above]) / 2;
      index = magnitude > middle || (magnitude == middle && above % 2 == 0) ? above : above - 1;
    }
    return Math.copySign(1, value) < 0 ? SIGN | index : index;
  }
}
