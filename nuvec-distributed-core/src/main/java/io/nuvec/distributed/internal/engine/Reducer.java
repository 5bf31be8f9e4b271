package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.util.Unchecked;
import io.nuvec.distributed.internal.util.Uninlined;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/**
 * Combines runs of elements. One thread at a time may use an instance, which allocates nothing once
 * warm.
 *
 * <p>A result's bits depend neither on the order of the operands nor on how the code was compiled,
 * since two ranks may each compute it: every NaN is the canonical one, 0.0 is greater than -0.0,
 * and a boolean is 0 or 1. Offsets and lengths are in bytes; lengths are whole elements.
 */
public final class Reducer {
  /** Up to here, going element by element beats setting up a block's copies. */
  private static final int SCALAR_ELEMENTS = 4;

  private static MethodHandle combineRun = Uninlined.method(MethodHandles.lookup(), "combineRun");

  private final Bridge bridge = new Bridge();
  private final FloatKernel floats = new FloatKernel();
  private final Kernel doubles = new DoubleKernel();
  private final Kernel integers = new IntegerKernel();
  private final Kernel halves = new HalfKernel(floats, bridge.buffer);
  private final Kernel float16Sums = Kernels.JDK_FLOAT16 ? new Float16SumKernel() : halves;

  /** Sets {@code out} to {@code a op b}. It may be the very range of either operand. */
  public void combine(
      DType type,
      ReduceOp op,
      Memory a,
      long aOffset,
      Memory b,
      long bOffset,
      Memory out,
      long outOffset,
      long bytes) {
    try {
      combineRun.invokeExact(this, type, op, a, aOffset, b, bOffset, out, outOffset, bytes);
    } catch (Throwable e) {
      throw Unchecked.of(e);
    }
  }

  void combineRun(
      DType type,
      ReduceOp op,
      Memory a,
      long aOffset,
      Memory b,
      long bOffset,
      Memory out,
      long outOffset,
      long bytes) {
    int width = type.byteSize();
    if (bytes <= (long) SCALAR_ELEMENTS * width
        || (type == DType.COMPLEX64 && op != ReduceOp.SUM)) {
      for (long at = 0; at < bytes; at += width) {
        long left = a.getBits(aOffset + at, width);
        long right = b.getBits(bOffset + at, width);
        out.setBits(outOffset + at, width, Scalars.combine(type, op, left, right));
      }
      return;
    }
    boolean sum = op == ReduceOp.SUM;
    Kernel kernel = sum && type == DType.FLOAT16 ? float16Sums : kernelFor(type);
    for (long at = 0; at < bytes; ) {
      int run = (int) Math.min(kernel.blockBytes(), bytes - at);
      int done =
          sum && Kernels.VECTOR
              ? VectorSums.sum(type, a, aOffset + at, b, bOffset + at, out, outOffset + at, run)
              : 0;
      if (done == 0) {
        bridge.copy(a, aOffset + at, kernel.left, 0, run);
        bridge.copy(b, bOffset + at, kernel.right, 0, run);
        kernel.combineUninlined(type, op, run);
        bridge.copy(kernel.left, 0, out, outOffset + at, run);
        done = run;
      }
      at += done;
    }
  }

  /** Divides floating-point or complex elements in place, by a number of ranks. */
  public void divide(DType type, Memory data, long offset, long bytes, int divisor) {
    Kernel kernel = kernelFor(type);
    long block = kernel.blockBytes();
    for (long at = 0; at < bytes; at += block) {
      int run = (int) Math.min(block, bytes - at);
      bridge.copy(data, offset + at, kernel.left, 0, run);
      kernel.divide(type, divisor, run);
      bridge.copy(kernel.left, 0, data, offset + at, run);
    }
  }

  private Kernel kernelFor(DType type) {
    return switch (type) {
      case FLOAT32, COMPLEX64 -> floats;
      case FLOAT64 -> doubles;
      case FLOAT16, BFLOAT16 -> halves;
      default -> integers;
    };
  }
}
