package io.nuvec.distributed.internal.engine;

import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.HalfFloats;
import io.nuvec.distributed.internal.memory.Memory;

/** Multiplies floating-point elements, a block at a time in arrays that the compiler vectorizes. */
public final class Scaler {
  private static final int BLOCK_BYTES = 8192;

  private final short[] halves = new short[BLOCK_BYTES / Short.BYTES];
  private final float[] floats = new float[BLOCK_BYTES / Float.BYTES];
  private final double[] doubles = new double[BLOCK_BYTES / Double.BYTES];
  private final Memory halfBlock = new ArrayMemory(halves);
  private final Memory floatBlock = new ArrayMemory(floats);
  private final Memory doubleBlock = new ArrayMemory(doubles);

  /** A factor of 0 also clears NaNs and infinities. */
  public void multiply(TypedBuffer buffer, double factor) {
    Memory data = memoryOf(buffer);
    DType type = buffer.dtype();
    if (factor == 0) {
      data.clear(0, data.size());
    } else if (factor != 1) {
      Memory block =
          type == DType.FLOAT64 ? doubleBlock : type.byteSize() == 2 ? halfBlock : floatBlock;
      for (long at = 0; at < data.size(); at += BLOCK_BYTES) {
        int bytes = (int) Math.min(BLOCK_BYTES, data.size() - at);
        data.copyTo(at, block, 0, bytes);
        switch (type) {
          case FLOAT16 -> multiplyFloat16((float) factor, bytes / Short.BYTES);
          case BFLOAT16 -> multiplyBfloat16((float) factor, bytes / Short.BYTES);
          case FLOAT64 -> multiplyDoubles(factor, bytes / Double.BYTES);
          default -> multiplyFloats((float) factor, bytes / Float.BYTES);
        }
        block.copyTo(0, data, at, bytes);
      }
    }
  }

  private void multiplyFloat16(float factor, int count) {
    for (int i = 0; i < count; i++) {
      halves[i] = HalfFloats.toFloat16(factor * HalfFloats.fromFloat16(halves[i]));
    }
  }

  private void multiplyBfloat16(float factor, int count) {
    for (int i = 0; i < count; i++) {
      halves[i] = HalfFloats.toBfloat16(factor * HalfFloats.fromBfloat16(halves[i]));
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
