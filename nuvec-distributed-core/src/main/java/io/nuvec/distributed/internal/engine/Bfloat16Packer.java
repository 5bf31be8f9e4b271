package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;

/**
 * Rounds float32 elements to bfloat16 for their journey, and widens them again.
 *
 * <p>A block's first half goes into the lower halves of a run of ints, and its second half into the
 * upper ones. Unlike the natural order, that takes only loops that Java 17 vectorizes, and a sum
 * does not mind the order. An odd block is padded with a zero.
 */
public final class Bfloat16Packer {
  /** The most elements for one call. It is part of the wire format. */
  public static final int BLOCK = 4096;

  private static final int PAIRS = BLOCK / 2;
  private static final int FLOAT_INFINITY = 0x7F80_0000;
  private static final int FLOAT_NAN = 0x7FC0_0000;

  private final int[] low = new int[Kernel.padded(PAIRS * Integer.BYTES) / Integer.BYTES];
  private final int[] high = new int[PAIRS];
  private final Memory lowMemory = new ArrayMemory(low);
  private final Memory highMemory = new ArrayMemory(high);
  private final Bridge bridge = new Bridge();

  public static int packedBytes(int count) {
    return (count + 1) / 2 * Integer.BYTES;
  }

  /** Offsets are in bytes, and {@code packed} is no array. */
  public void pack(Memory floats, long offset, int count, Memory packed, long packedOffset) {
    int pairs = (count + 1) / 2;
    int half = pairs * Float.BYTES;
    high[pairs - 1] = 0;
    bridge.copy(floats, offset, lowMemory, 0, half);
    bridge.copy(floats, offset + half, highMemory, 0, count * Float.BYTES - half);
    replaceNans(low, pairs);
    replaceNans(high, pairs);
    HalfKernel.roundAndJoinBfloat16(high, low, pairs);
    highMemory.copyTo(0, packed, packedOffset, half);
  }

  /** Undoes {@link #pack} with the same arguments. */
  public void unpack(Memory floats, long offset, int count, Memory packed, long packedOffset) {
    int pairs = (count + 1) / 2;
    int half = pairs * Float.BYTES;
    packed.copyTo(packedOffset, highMemory, 0, half);
    HalfKernel.split(high, low, pairs);
    bridge.copy(lowMemory, 0, floats, offset, half);
    bridge.copy(highMemory, 0, floats, offset + half, count * Float.BYTES - half);
  }

  /** Rounding would turn some NaNs into an infinity or a zero. */
  private static void replaceNans(int[] bits, int count) {
    for (int i = 0; i < count; i++) {
      int isNan = (FLOAT_INFINITY - (bits[i] & Integer.MAX_VALUE)) >> 31;
      bits[i] ^= (bits[i] ^ FLOAT_NAN) & isNan;
    }
  }
}
