package io.nuvec.distributed.internal.memory;

/** Conversions of single float16 and bfloat16 values, rounding to nearest even. */
public final class HalfFloats {
  private static final int SIGN = 0x8000;
  private static final int FLOAT16_INFINITY = 0x7C00;
  private static final int FLOAT16_NAN = 0x7E00;
  private static final int BFLOAT16_NAN = 0x7FC0;
  private static final int EXPONENT_GAP = (127 - 15) << 23;

  private HalfFloats() {}

  public static float fromFloat16(short bits) {
    int magnitude = bits & 0x7FFF;
    float value;
    if (magnitude >= FLOAT16_INFINITY) {
      value = magnitude == FLOAT16_INFINITY ? Float.POSITIVE_INFINITY : Float.NaN;
    } else if (magnitude < 0x0400) {
      value = magnitude * 0x1p-24f;
    } else {
      value = Float.intBitsToFloat((magnitude << 13) + EXPONENT_GAP);
    }
    return bits < 0 ? -value : value;
  }

  public static short toFloat16(float value) {
    if (Float.isNaN(value)) {
      return FLOAT16_NAN;
    }
    int sign = (Float.floatToRawIntBits(value) >>> 16) & SIGN;
    float magnitude = Math.abs(value);
    if (magnitude < 0x1p-14f) {
      return (short) (sign | (int) Math.rint(magnitude * 0x1p24));
    }
    int rounded = dropBits(Float.floatToRawIntBits(magnitude) - EXPONENT_GAP, 13);
    return (short) (sign | Math.min(rounded, FLOAT16_INFINITY));
  }

  public static float fromBfloat16(short bits) {
    return Float.intBitsToFloat(bits << 16);
  }

  public static short toBfloat16(float value) {
    return (short)
        (Float.isNaN(value) ? BFLOAT16_NAN : dropBits(Float.floatToRawIntBits(value), 16));
  }

  /**
   * Narrows so that rounding the result again, to a half type, equals rounding the double once: an
   * inexact result is the neighbour whose last bit is odd.
   */
  public static float narrowForRounding(double value) {
    float nearest = (float) value;
    if (nearest == value || (Float.floatToRawIntBits(nearest) & 1) == 1) {
      return nearest;
    }
    return Math.nextAfter(nearest, value);
  }

  private static int dropBits(int bits, int count) {
    int lastKept = (bits >>> count) & 1;
    return (bits + (1 << (count - 1)) - 1 + lastKept) >>> count;
  }
}
