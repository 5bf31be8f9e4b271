package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import java.util.Comparator;

/** The arithmetic written plainly, on zero-extended bits. It shares no code with the reducer. */
public final class Reference {
  private static final Comparator<Long> COMPLEX_ORDER =
      // Adding zero makes -0.0 equal to 0.0.
      Comparator.<Long>comparingDouble(z -> real(z) + 0.0)
          .thenComparingDouble(z -> imaginary(z) + 0.0)
          .thenComparingDouble(Reference::real)
          .thenComparingDouble(Reference::imaginary);

  private Reference() {}

  public static long combine(DType type, ReduceOp op, long a, long b) {
    return switch (type) {
      case BOOL -> {
        int trues = (a == 0 ? 0 : 1) + (b == 0 ? 0 : 1);
        yield trues >= (op == ReduceOp.MIN ? 2 : 1) ? 1 : 0;
      }
      case FLOAT16, BFLOAT16, FLOAT32, FLOAT64 -> {
        double x = value(type, a);
        double y = value(type, b);
        // A double has over twice a float's digits, so rounding its sum again changes nothing.
        double chosen = Double.isNaN(x) || Double.isNaN(y) ? Double.NaN : pick(op, x, y);
        yield bits(type, op == ReduceOp.SUM ? x + y : chosen);
      }
      case COMPLEX64 -> complexes(op, a, b);
      default -> integers(type, op, a, b);
    };
  }

  static long divide(DType type, long a, int divisor) {
    return type == DType.COMPLEX64
        ? complex(real(a) / divisor, imaginary(a) / divisor)
        : bits(type, value(type, a) / divisor);
  }

  public static long bits(DType type, double value) {
    return switch (type) {
      case FLOAT64 -> Double.doubleToLongBits(value);
      case FLOAT32 -> Integer.toUnsignedLong(Float.floatToIntBits((float) value));
      default -> HalfFormat.of(type).nearest(value);
    };
  }

  private static double value(DType type, long bits) {
    return switch (type) {
      case FLOAT64 -> Double.longBitsToDouble(bits);
      case FLOAT32 -> real(bits);
      default -> HalfFormat.of(type).value(bits);
    };
  }

  private static double pick(ReduceOp op, double x, double y) {
    return picksFirst(op, Double.compare(x, y)) ? x : y;
  }

  private static long integers(DType type, ReduceOp op, long a, long b) {
    int unused = Long.SIZE - Byte.SIZE * type.byteSize();
    if (op == ReduceOp.SUM) {
      return ((a + b) << unused) >>> unused;
    }
    boolean unsigned = type.name().startsWith("U");
    int order = unsigned ? Long.compareUnsigned(a, b) : Long.compare(a << unused, b << unused);
    return picksFirst(op, order) ? a : b;
  }

  private static long complexes(ReduceOp op, long a, long b) {
    if (op == ReduceOp.SUM) {
      return complex(real(a) + real(b), imaginary(a) + imaginary(b));
    }
    for (double part : new double[] {real(a), real(b), imaginary(a), imaginary(b)}) {
      if (Double.isNaN(part)) {
        return complex(part, part);
      }
    }
    return picksFirst(op, COMPLEX_ORDER.compare(a, b)) ? a : b;
  }

  private static boolean picksFirst(ReduceOp op, int order) {
    return op == ReduceOp.MAX ? order >= 0 : order <= 0;
  }

  private static long complex(double real, double imaginary) {
    return bits(DType.FLOAT32, real) | (bits(DType.FLOAT32, imaginary) << 32);
  }

  private static double real(long bits) {
    return Float.intBitsToFloat((int) bits);
  }

  private static double imaginary(long bits) {
    return real(bits >>> 32);
  }
}
