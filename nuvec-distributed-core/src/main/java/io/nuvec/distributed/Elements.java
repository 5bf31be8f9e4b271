package io.nuvec.distributed;

import io.nuvec.distributed.internal.memory.HalfFloats;

/** Converts between numbers and the zero-extended bits of one element. */
final class Elements {
  private Elements() {}

  static double toDouble(DType type, long bits) {
    return switch (type) {
      case FLOAT16 -> HalfFloats.fromFloat16((short) bits);
      case BFLOAT16 -> HalfFloats.fromBfloat16((short) bits);
      case FLOAT32, COMPLEX64 -> Float.intBitsToFloat((int) bits);
      case FLOAT64 -> Double.longBitsToDouble(bits);
      case UINT64 -> bits >= 0 ? (double) bits : 2.0 * (double) ((bits >>> 1) | (bits & 1));
      default -> (double) toLong(type, bits);
    };
  }

  static long toLong(DType type, long bits) {
    return switch (type) {
      case BOOL -> bits == 0 ? 0 : 1;
      case INT8 -> (byte) bits;
      case INT16 -> (short) bits;
      case INT32 -> (int) bits;
      case UINT8, UINT16, UINT32, INT64, UINT64 -> bits;
      default -> (long) toDouble(type, bits);
    };
  }

  static long fromDouble(DType type, double value) {
    return switch (type) {
      case BOOL -> value == 0 ? 0 : 1;
      case FLOAT16 -> HalfFloats.toFloat16(HalfFloats.narrowForRounding(value));
      case BFLOAT16 -> HalfFloats.toBfloat16(HalfFloats.narrowForRounding(value));
      case FLOAT32, COMPLEX64 -> Integer.toUnsignedLong(Float.floatToRawIntBits((float) value));
      case FLOAT64 -> Double.doubleToRawLongBits(value);
      case UINT64 -> value >= 0x1p63 ? (long) (value - 0x1p63) + Long.MIN_VALUE : (long) value;
      default -> (long) value;
    };
  }

  static long fromLong(DType type, long value) {
    return type == DType.BOOL || type.isFloatingPoint() ? fromDouble(type, (double) value) : value;
  }
}
