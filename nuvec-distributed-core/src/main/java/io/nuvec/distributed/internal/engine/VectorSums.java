package io.nuvec.distributed.internal.engine;

import static io.nuvec.distributed.DType.BFLOAT16;
import static io.nuvec.distributed.DType.FLOAT32;
import static io.nuvec.distributed.internal.engine.VectorApi.ADD_DOUBLES;
import static io.nuvec.distributed.internal.engine.VectorApi.ADD_FLOATS;
import static io.nuvec.distributed.internal.engine.VectorApi.ADD_INT;
import static io.nuvec.distributed.internal.engine.VectorApi.ADD_INTS;
import static io.nuvec.distributed.internal.engine.VectorApi.AND_INT;
import static io.nuvec.distributed.internal.engine.VectorApi.BLEND_DOUBLE;
import static io.nuvec.distributed.internal.engine.VectorApi.BLEND_FLOAT;
import static io.nuvec.distributed.internal.engine.VectorApi.BYTES;
import static io.nuvec.distributed.internal.engine.VectorApi.DOUBLE_IS_NAN;
import static io.nuvec.distributed.internal.engine.VectorApi.FLOATS_AS_INTS;
import static io.nuvec.distributed.internal.engine.VectorApi.FLOATS_FROM_ARRAY;
import static io.nuvec.distributed.internal.engine.VectorApi.FLOATS_INTO_ARRAY;
import static io.nuvec.distributed.internal.engine.VectorApi.FLOAT_IS_NAN;
import static io.nuvec.distributed.internal.engine.VectorApi.INTS_AS_FLOATS;
import static io.nuvec.distributed.internal.engine.VectorApi.LOAD_DOUBLES;
import static io.nuvec.distributed.internal.engine.VectorApi.LOAD_FLOATS;
import static io.nuvec.distributed.internal.engine.VectorApi.LOAD_INTS;
import static io.nuvec.distributed.internal.engine.VectorApi.SHIFT_LEFT;
import static io.nuvec.distributed.internal.engine.VectorApi.SHIFT_RIGHT;
import static io.nuvec.distributed.internal.engine.VectorApi.STORE_DOUBLES;
import static io.nuvec.distributed.internal.engine.VectorApi.STORE_FLOATS;
import static io.nuvec.distributed.internal.engine.VectorApi.STORE_INTS;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.util.Unchecked;

/**
 * Sums by the Vector API, straight between a link's memory and the caller's. Vectors and segments
 * are {@code Object}s here. They stay in registers only while all of a loop is inlined.
 */
final class VectorSums {
  private static final int HIGH_HALF = 0xFFFF_0000;

  private VectorSums() {}

  /** Sums the whole vectors of a block, and returns their bytes: 0 if it has no loop for these. */
  static int sum(
      DType type,
      Memory a,
      long aOffset,
      Memory b,
      long bOffset,
      Memory out,
      long outOffset,
      int most) {
    int bytes = most & -BYTES;
    Object right = b.segment(bOffset, bytes);
    if (right == null) {
      return 0;
    }
    long j = b.indexOf(bOffset);
    long i = a.indexOf(aOffset);
    long k = out.indexOf(outOffset);
    Object left = a.segment(aOffset, bytes);
    Object target = out.segment(outOffset, bytes);
    try {
      if (left != null && target != null) {
        switch (type) {
          case FLOAT32, COMPLEX64 -> sumFloats(left, i, right, j, target, k, bytes);
          case FLOAT64 -> sumDoubles(left, i, right, j, target, k, bytes);
          case BFLOAT16 -> sumBfloat16(left, i, right, j, target, k, bytes);
          default -> bytes = 0;
        }
        return bytes;
      }
      Object leftArray = a.floats();
      Object targetArray = out.floats();
      if (leftArray != null
          && targetArray != null
          && (type == DType.FLOAT32 || type == DType.COMPLEX64)) {
        sumFloatArrays(leftArray, (int) i, right, j, targetArray, (int) k, bytes);
        return bytes;
      }
      return 0;
    } catch (Throwable e) {
      throw Unchecked.of(e);
    }
  }

  private static void sumFloats(Object a, long i, Object b, long j, Object out, long k, int bytes)
      throws Throwable {
    for (int at = 0; at < bytes; at += BYTES) {
      Object sum =
          addFloats(LOAD_FLOATS.invokeExact(a, i + at), LOAD_FLOATS.invokeExact(b, j + at));
      STORE_FLOATS.invokeExact(sum, out, k + at);
    }
  }

  private static void sumFloatArrays(
      Object a, int i, Object b, long j, Object out, int k, int bytes) throws Throwable {
    for (int at = 0; at < bytes / Float.BYTES; at += BYTES / Float.BYTES) {
      Object right = LOAD_FLOATS.invokeExact(b, j + (long) at * Float.BYTES);
      Object sum = addFloats(FLOATS_FROM_ARRAY.invokeExact(a, i + at), right);
      FLOATS_INTO_ARRAY.invokeExact(sum, out, k + at);
    }
  }

  private static void sumDoubles(Object a, long i, Object b, long j, Object out, long k, int bytes)
      throws Throwable {
    for (int at = 0; at < bytes; at += BYTES) {
      Object sum =
          ADD_DOUBLES.invokeExact(
              LOAD_DOUBLES.invokeExact(a, i + at), LOAD_DOUBLES.invokeExact(b, j + at));
      sum = BLEND_DOUBLE.invokeExact(sum, Double.NaN, DOUBLE_IS_NAN.invokeExact(sum, sum));
      STORE_DOUBLES.invokeExact(sum, out, k + at);
    }
  }

  /** Two to an int. A bfloat16 is the upper half of its float. */
  private static void sumBfloat16(Object a, long i, Object b, long j, Object out, long k, int bytes)
      throws Throwable {
    for (int at = 0; at < bytes; at += BYTES) {
      Object x = LOAD_INTS.invokeExact(a, i + at);
      Object y = LOAD_INTS.invokeExact(b, j + at);
      Object low = addAndRound(SHIFT_LEFT.invokeExact(x, 16), SHIFT_LEFT.invokeExact(y, 16));
      Object high =
          addAndRound(AND_INT.invokeExact(x, HIGH_HALF), AND_INT.invokeExact(y, HIGH_HALF));
      Object both =
          ADD_INTS.invokeExact(
              AND_INT.invokeExact(high, HIGH_HALF), SHIFT_RIGHT.invokeExact(low, 16));
      STORE_INTS.invokeExact(both, out, k + at);
    }
  }

  /** Of the bits of floats. The upper half of the result is rounded to nearest even. */
  private static Object addAndRound(Object x, Object y) throws Throwable {
    Object bits =
        FLOATS_AS_INTS.invokeExact(
            addFloats(INTS_AS_FLOATS.invokeExact(x), INTS_AS_FLOATS.invokeExact(y)));
    Object isOdd = AND_INT.invokeExact(SHIFT_RIGHT.invokeExact(bits, 16), 1);
    return ADD_INTS.invokeExact(ADD_INT.invokeExact(bits, 0x7FFF), isOdd);
  }

  private static Object addFloats(Object x, Object y) throws Throwable {
    Object sum = ADD_FLOATS.invokeExact(x, y);
    return BLEND_FLOAT.invokeExact(sum, Float.NaN, FLOAT_IS_NAN.invokeExact(sum, sum));
  }
}
