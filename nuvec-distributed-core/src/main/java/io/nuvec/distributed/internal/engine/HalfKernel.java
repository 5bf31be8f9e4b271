package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;

/**
 * Float16 and bfloat16, two to an int. Integer loops widen them to the bits of floats, the {@link
 * FloatKernel} does the arithmetic, and integer loops round the results. Java 17 does not vectorize
 * {@link Float#intBitsToFloat}, so bulk copies through a buffer turn ints into floats and back.
 *
 * <p>A float16 keeps its exponent's bias, so the float is its value times 2<sup>-112</sup>. Its
 * subnormals are then the float's, and need no case of their own.
 */
final class HalfKernel extends Kernel {
  /** As many as widen to one block of floats. */
  private static final int PAIRS = BLOCK_BYTES / 2 / Float.BYTES;

  private static final int PADDED = padded(PAIRS * Integer.BYTES) / Integer.BYTES;

  private static final int HIGH_HALF = 0xFFFF_0000;
  private static final int FLOAT_INFINITY = 0x7F80_0000;
  private static final int FLOAT16_INFINITY = 0x7C00;
  private static final int FLOAT16_QUIET = 0x0200;

  private final FloatKernel floats;
  private final Memory bridge;
  private final int[] x;
  private final int[] y;
  private final int[] low;
  private final Memory lowMemory;

  HalfKernel(FloatKernel floats, Memory bridge) {
    this(floats, bridge, new int[PADDED], new int[PADDED], new int[PAIRS]);
  }

  private HalfKernel(FloatKernel floats, Memory bridge, int[] low, int[] x, int[] y) {
    super(x, y);
    this.floats = floats;
    this.bridge = bridge;
    this.x = x;
    this.y = y;
    this.low = low;
    lowMemory = new ArrayMemory(low);
  }

  @Override
  void combine(DType type, ReduceOp op, int bytes) {
    int pairs = pairs(bytes);
    widen(type, x, left, floats.left, pairs);
    widenRight(type, bytes);
    floats.combine(DType.FLOAT32, op, 2 * pairs * Float.BYTES);
    narrow(type, bytes);
  }

  @Override
  void divide(DType type, int divisor, int bytes) {
    int pairs = pairs(bytes);
    widen(type, x, left, floats.left, pairs);
    floats.divide(DType.FLOAT32, divisor, 2 * pairs * Float.BYTES);
    narrow(type, bytes);
  }

  /** An odd count drags a leftover along, which is not copied out. */
  private static int pairs(int bytes) {
    return (bytes + Integer.BYTES - 1) / Integer.BYTES;
  }

  /** Puts the floats of all the low halves in {@code target}, and then those of the high halves. */
  private void widen(DType type, int[] high, Memory highMemory, Memory target, int pairs) {
    split(high, low, pairs);
    if (type == DType.FLOAT16) {
      widenFloat16(low, pairs);
      widenFloat16(high, pairs);
    }
    long run = (long) pairs * Integer.BYTES;
    lowMemory.copyTo(0, bridge, 0, run);
    highMemory.copyTo(0, bridge, run, run);
    bridge.copyTo(0, target, 0, 2 * run);
  }

  /** From the right block to that of the floats. */
  void widenRight(DType type, int bytes) {
    widen(type, y, right, floats.right, pairs(bytes));
  }

  /** From the left block of the floats, whose NaNs must be canonical, to the left block. */
  void narrow(DType type, int bytes) {
    int pairs = pairs(bytes);
    long run = (long) pairs * Integer.BYTES;
    floats.left.copyTo(0, bridge, 0, 2 * run);
    bridge.copyTo(0, lowMemory, 0, run);
    bridge.copyTo(run, left, 0, run);
    if (type == DType.FLOAT16) {
      narrowFloat16(low, pairs);
      narrowFloat16(x, pairs);
      join(x, low, pairs);
    } else {
      roundAndJoinBfloat16(x, low, pairs);
    }
  }

  /** Leaves each half in the upper bits of an int. */
  static void split(int[] high, int[] low, int count) {
    for (int i = 0; i < count; i++) {
      int pair = high[i];
      low[i] = pair << 16;
      high[i] = pair & HIGH_HALF;
    }
  }

  private static void join(int[] high, int[] low, int count) {
    for (int i = 0; i < count; i++) {
      high[i] = (high[i] << 16) | low[i];
    }
  }

  static void roundAndJoinBfloat16(int[] high, int[] low, int count) {
    for (int i = 0; i < count; i++) {
      high[i] = (roundAt(high[i], 16) & HIGH_HALF) | (roundAt(low[i], 16) >>> 16);
    }
  }

  private static void widenFloat16(int[] bits, int count) {
    for (int i = 0; i < count; i++) {
      int magnitude = bits[i] & Integer.MAX_VALUE;
      // One more in an exponent of all ones carries into the sign.
      int notFinite = (magnitude + (1 << 26)) >> 31;
      bits[i] = (bits[i] ^ magnitude) | (magnitude >>> 3) | (notFinite & FLOAT_INFINITY);
    }
  }

  /** The only NaN that comes here is the canonical one. */
  private static void narrowFloat16(int[] bits, int count) {
    for (int i = 0; i < count; i++) {
      int magnitude = bits[i] & Integer.MAX_VALUE;
      int excess = (roundAt(magnitude, 13) >>> 13) - FLOAT16_INFINITY;
      int clamped = (excess & (excess >> 31)) + FLOAT16_INFINITY;
      int quiet = ((FLOAT_INFINITY - magnitude) >> 31) & FLOAT16_QUIET;
      bits[i] = ((bits[i] ^ magnitude) >>> 16) | clamped | quiet;
    }
  }

  /** Adds what makes dropping the lowest {@code dropped} bits round to nearest even. */
  private static int roundAt(int bits, int dropped) {
    return bits + ((bits >>> dropped) & 1) + ((1 << (dropped - 1)) - 1);
  }
}
