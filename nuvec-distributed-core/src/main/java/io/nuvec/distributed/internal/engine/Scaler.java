package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;

/** Multiplies float32 or float64, a block at a time in arrays that the compiler vectorizes. */
public final class Scaler {
  private static final int BLOCK_BYTES = 8192;

  private final float[] floats = new float[BLOCK_BYTES / Float.BYTES];
  private final double[] doubles = new double[BLOCK_BYTES / Double.BYTES];
  private final Memory floatBlock = new ArrayMemory(floats);
  private final Memory doubleBlock = new ArrayMemory(doubles);

  /** A factor of 0 also clears NaNs and infinities. */
  public void multiply(DType type, Memory data, long bytes, double factor) {
    if (factor == 0) {
      data.clear(0, bytes);
    } else if (factor != 1) {
      Memory block = type == DType.FLOAT64 ? doubleBlock : floatBlock;
      for (long at = 0; at < bytes; at += BLOCK_BYTES) {
        int run = (int) Math.min(BLOCK_BYTES, bytes - at);
        data.copyTo(at, block, 0, run);
        if (type == DType.FLOAT64) {
          multiplyDoubles(factor, run / Double.BYTES);
        } else {
          multiplyFloats((float) factor, run / Float.BYTES);
        }
        block.copyTo(0, data, at, run);
      }
    }
  }

  private void multiplyFloats(float factor, int count) {
    for (int i = 0; i < count; i++) {
      floats[i] *= factor;
    }
  }

  private void multiplyDoubles(double factor, int count) {
    for (int i = 0; i < count; i++) {
      doubles[i] *= factor;
    }
  }
}
