package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.HalfFloats;
import io.nuvec.distributed.internal.util.LaterJdk;
import io.nuvec.distributed.internal.util.Unchecked;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/**
 * Sums float16 with the JDK's conversions, which are one instruction for a whole vector. This class
 * loads only where {@link Kernels#JDK_FLOAT16} is set. NaNs are found as in {@link FloatKernel}.
 */
final class Float16SumKernel extends Kernel {
  private static final MethodHandle WIDEN =
      LaterJdk.method(Float.class, "float16ToFloat", short.class);
  private static final MethodHandle NARROW =
      LaterJdk.method(Float.class, "floatToFloat16", float.class);

  private static final int LENGTH = BLOCK_BYTES / Short.BYTES;
  private static final short[] ZEROS = new short[LENGTH];

  private final short[] x;
  private final short[] y;

  Float16SumKernel() {
    this(new short[padded(BLOCK_BYTES) / Short.BYTES], new short[LENGTH]);
  }

  private Float16SumKernel(short[] x, short[] y) {
    super(x, y);
    this.x = x;
    this.y = y;
  }

  @Override
  void combine(DType type, ReduceOp op, int bytes) {
    int count = bytes / Short.BYTES;
    try {
      sumAndProbe(x, y, count);
    } catch (Throwable e) {
      throw Unchecked.of(e);
    }
    if (Arrays.mismatch(y, 0, count, ZEROS, 0, count) >= 0) {
      for (int i = 0; i < count; i++) {
        x[i] = y[i] == 0 ? x[i] : HalfFloats.toFloat16(Float.NaN);
      }
    }
  }

  private static void sumAndProbe(short[] x, short[] y, int count) throws Throwable {
    for (int i = 0; i < count; i++) {
      x[i] =
          (short)
              NARROW.invokeExact((float) WIDEN.invokeExact(x[i]) + (float) WIDEN.invokeExact(y[i]));
    }
    for (int i = 0; i < count; i++) {
      // Only a NaN's magnitude carries into the sign.
      y[i] = (short) (((x[i] & 0x7FFF) + 0x03FF) & 0x8000);
    }
  }
}
