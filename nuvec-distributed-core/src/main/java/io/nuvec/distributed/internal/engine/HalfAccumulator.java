package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.internal.memory.Memory;

/**
 * Adds up blocks of float16 or bfloat16 in float32, and rounds once. The sums are in {@link
 * HalfKernel}'s order, so ranks that exchange them must cut their elements into the same blocks.
 */
public final class HalfAccumulator {
  /** The most bytes of halves in a block. It is part of the wire format. */
  public static final int BLOCK_BYTES = Kernel.BLOCK_BYTES / 2;

  /** Undoes the bias that {@link HalfKernel} leaves in a widened float16. */
  private static final float FLOAT16_SCALE = 0x1p112f;

  private final Bridge bridge = new Bridge();
  private final FloatKernel floats = new FloatKernel();
  private final HalfKernel halves = new HalfKernel(floats, bridge.buffer);

  /** The size of the sums of so many bytes of halves. An odd count is padded with a zero. */
  public static long widened(long bytes) {
    return (bytes + Short.BYTES) / Integer.BYTES * Long.BYTES;
  }

  /** The block's sums, as {@link #widened} bytes of float32. */
  public Memory sums() {
    return floats.left;
  }

  /** Starts a block of so many bytes. */
  public void clear(int bytes) {
    floats.clear(countOf(bytes));
  }

  /** Adds the halves times the factor. At 0 they are ignored, even NaNs. */
  public void add(DType type, Memory data, long offset, int bytes, double factor) {
    if (factor == 0) {
      halves.right.clear(0, bytes);
    } else {
      bridge.copy(data, offset, halves.right, 0, bytes);
    }
    halves.right.clear(bytes, bytes % Integer.BYTES);
    halves.widenRight(type, bytes);
    floats.addScaled((float) (factor * scaleOf(type)), countOf(bytes));
  }

  /** Divides the sums, and rounds them to halves. */
  public void finish(DType type, float divisor, Memory data, long offset, int bytes) {
    floats.divide(divisor * scaleOf(type), countOf(bytes));
    halves.narrow(type, bytes);
    bridge.copy(halves.left, 0, data, offset, bytes);
  }

  private static int countOf(int bytes) {
    return (int) (widened(bytes) / Float.BYTES);
  }

  private static float scaleOf(DType type) {
    return type == DType.FLOAT16 ? FLOAT16_SCALE : 1;
  }
}
