package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.util.Unchecked;
import io.nuvec.distributed.internal.util.Uninlined;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/**
 * Arithmetic on a block of elements in two scratch arrays, which leaves its result in the left one.
 *
 * <p>The C2 compiler of Java 17 vectorizes a loop only if it is short, has no branch, and uses
 * arrays of one type at one index. So blocks are copied to arrays that stay in the first-level
 * cache, and each operation is a plain loop of its own.
 */
abstract class Kernel {
  static final int BLOCK_BYTES = 8 * 1024;

  private static MethodHandle combine = Uninlined.method(MethodHandles.lookup(), "combine");

  final Memory left;
  final Memory right;

  Kernel(Object leftArray, Object rightArray) {
    left = new ArrayMemory(leftArray);
    right = new ArrayMemory(rightArray);
  }

  /**
   * The size for the left array. With its header it then fills whole cache lines, so the right one,
   * allocated next, lines up with it and no load straddles two lines. Only speed rests on that.
   */
  static int padded(int bytes) {
    return bytes + 48;
  }

  /** The most bytes that one call may pass. */
  final long blockBytes() {
    return right.size();
  }

  final void combineUninlined(DType type, ReduceOp op, int bytes) {
    try {
      combine.invokeExact(this, type, op, bytes);
    } catch (Throwable e) {
      throw Unchecked.of(e);
    }
  }

  /** May overwrite the right block. */
  abstract void combine(DType type, ReduceOp op, int bytes);

  /** May overwrite the right block. */
  void divide(DType type, int divisor, int bytes) {
    throw new IllegalArgumentException("cannot divide elements of " + type);
  }
}
