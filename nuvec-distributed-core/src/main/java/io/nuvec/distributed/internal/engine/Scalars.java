package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.HalfFloats;

/** Arithmetic on the bits of one element, zero-extended. Every block kernel gives these bits. */
public final class Scalars {
  private static final long COMPLEX_NAN = complex(Float.NaN, Float.NaN);

  private Scalars() {}

  /** The element that the operation gives for no operands. Only its own bytes count. */
  public static long identity(DType type, ReduceOp op) {
    if (op == ReduceOp.SUM) {
      return 0;
    }
    boolean least = op == ReduceOp.MAX;
    float infinity = least ? Float.NEGATIVE_INFINITY : Float.POSITIVE_INFINITY;
    long signBit = 1L << (Byte.SIZE * type.byteSize() - 1);
    return switch (type) {
      case BOOL -> least ? 0 : 1;
      case UINT8, UINT16, UINT32, UINT64 -> least ? 0 : -1;
      case INT8, INT16, INT32, INT64 -> least ? signBit : signBit - 1;
      case FLOAT16 -> HalfFloats.toFloat16(infinity);
      case BFLOAT16 -> HalfFloats.toBfloat16(infinity);
      case FLOAT32 -> Float.floatToIntBits(infinity);
      case FLOAT64 -> Double.doubleToLongBits(infinity);
      case COMPLEX64 -> complex(infinity, infinity);
    };
  }

  /** Only the element's own bytes of the result count. */
  @SuppressWarnings("UnnecessaryLongToIntConversion") // The casts extend the sign.
  static long combine(DType type, ReduceOp op, long a, long b) {
    return switch (type) {
      case BOOL -> (op == ReduceOp.MIN ? a != 0 && b != 0 : (a | b) != 0) ? 1 : 0;
      case INT8 -> integers(op, (byte) a, (byte) b);
      case INT16 -> integers(op, (short) a, (short) b);
      case INT32 -> integers(op, (int) a, (int) b);
      case UINT8, UINT16, UINT32, INT64 -> integers(op, a, b);
      case UINT64 -> op == ReduceOp.SUM ? a + b : flip(integers(op, flip(a), flip(b)));
      case FLOAT16 -> HalfFloats.toFloat16(floats(op, float16(a), float16(b)));
      case BFLOAT16 -> HalfFloats.toBfloat16(floats(op, bfloat16(a), bfloat16(b)));
      case FLOAT32 -> Float.floatToIntBits(floats(op, float32(a), float32(b)));
      case FLOAT64 -> Double.doubleToLongBits(doubles(op, float64(a), float64(b)));
      case COMPLEX64 -> complexes(op, a, b);
    };
  }

  private static long integers(ReduceOp op, long a, long b) {
    return op == ReduceOp.SUM ? a + b : op == ReduceOp.MAX ? Math.max(a, b) : Math.min(a, b);
  }

  private static float floats(ReduceOp op, float a, float b) {
    return op == ReduceOp.SUM ? a + b : op == ReduceOp.MAX ? Math.max(a, b) : Math.min(a, b);
  }

  private static double doubles(ReduceOp op, double a, double b) {
    return op == ReduceOp.SUM ? a + b : op == ReduceOp.MAX ? Math.max(a, b) : Math.min(a, b);
  }

  private static long complexes(ReduceOp op, long a, long b) {
    if (op == ReduceOp.SUM) {
      return complex(float32(a) + float32(b), imaginary(a) + imaginary(b));
    }
    if (hasNan(a) || hasNan(b)) {
      return COMPLEX_NAN;
    }
    return (compareComplex(a, b) > 0) == (op == ReduceOp.MAX) ? a : b;
  }

  /** By value first. The signs of zeros only break ties, so that the order is total. */
  private static int compareComplex(long a, long b) {
    int byReal = Float.compare(float32(a), float32(b));
    boolean imaginaryDecides =
        byReal == 0 || (float32(a) == float32(b) && imaginary(a) != imaginary(b));
    return imaginaryDecides ? Float.compare(imaginary(a), imaginary(b)) : byReal;
  }

  private static boolean hasNan(long complex) {
    return Float.isNaN(float32(complex)) || Float.isNaN(imaginary(complex));
  }

  private static long complex(float real, float imaginary) {
    return Integer.toUnsignedLong(Float.floatToIntBits(real))
        | ((long) Float.floatToIntBits(imaginary) << Integer.SIZE);
  }

  /** Maps unsigned order to signed order, and back. */
  private static long flip(long bits) {
    return bits ^ Long.MIN_VALUE;
  }

  private static float float16(long bits) {
    return HalfFloats.fromFloat16((short) bits);
  }

  private static float bfloat16(long bits) {
    return HalfFloats.fromBfloat16((short) bits);
  }

  private static float float32(long bits) {
    return Float.intBitsToFloat((int) bits);
  }

  private static float imaginary(long bits) {
    return float32(bits >>> Integer.SIZE);
  }

  private static double float64(long bits) {
    return Double.longBitsToDouble(bits);
  }
}
