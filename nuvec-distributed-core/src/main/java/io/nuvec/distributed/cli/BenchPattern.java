package io.nuvec.distributed.cli;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.BufferAccess;
import io.nuvec.distributed.internal.memory.Memory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/**
 * An endless run of elements to fill buffers from and check them against. It repeats with a prime
 * period, so both go at memory speed and a misplaced block still shows.
 */
final class BenchPattern {
  private static final int PERIOD = 4093;

  /** Up to 16 ranks give up to 16 each: every partial sum is exact even in bfloat16. */
  private static final int CONTRIBUTORS = 16;

  private final int width;
  private final ByteBuffer twoPeriods;
  private final Memory source;
  private final ByteBuffer seen;
  private final Memory seenMemory;

  private BenchPattern(DType type, IntToLongFunction values) {
    width = type.byteSize();
    twoPeriods = ByteBuffer.allocateDirect(2 * PERIOD * width).order(ByteOrder.LITTLE_ENDIAN);
    TypedBuffer elements = TypedBuffer.wrap(twoPeriods, type);
    for (int i = 0; i < 2 * PERIOD; i++) {
      elements.setLong(i, values.applyAsLong(i % PERIOD));
    }
    source = BufferAccess.memoryOf(elements);
    seen = ByteBuffer.allocateDirect(PERIOD * width);
    seenMemory = Memory.wrap(seen);
  }

  static BenchPattern ofRank(DType type, int rank, int ranks) {
    return new BenchPattern(type, index -> value(type, rank, ranks, index));
  }

  /** Of the first {@code summed} ranks. */
  static BenchPattern ofSum(DType type, int summed, int ranks) {
    return new BenchPattern(
        type, index -> IntStream.range(0, summed).map(r -> value(type, r, ranks, index)).sum());
  }

  /** Twice a rank's elements, so that the average of two ranks' is the sum of theirs. */
  static BenchPattern twiceOfRank(DType type, int rank) {
    return new BenchPattern(type, index -> 2L * value(type, rank, 2, index));
  }

  /** Fills the buffer with the elements from position {@code from} on. */
  void fill(TypedBuffer buffer, long from) {
    Memory target = BufferAccess.memoryOf(buffer);
    long period = (long) PERIOD * width;
    for (long at = 0; at < target.size(); at += period) {
      source.copyTo(from % PERIOD * width, target, at, Math.min(period, target.size() - at));
    }
  }

  /** How many of {@code count} elements at {@code offset} differ from those at {@code from}. */
  long countWrong(TypedBuffer buffer, long offset, long count, long from) {
    Memory actual = BufferAccess.memoryOf(buffer);
    int start = (int) (from % PERIOD) * width;
    long wrong = 0;
    for (long done = 0; done < count; done += PERIOD) {
      int bytes = (int) Math.min(PERIOD, count - done) * width;
      actual.copyTo((offset + done) * width, seenMemory, 0, bytes);
      if (seen.limit(bytes).mismatch(twoPeriods.limit(start + bytes).position(start)) >= 0) {
        for (int at = 0; at < bytes; at += width) {
          wrong += seenMemory.getBits(at, width) == source.getBits(start + at, width) ? 0 : 1;
        }
      }
    }
    return wrong;
  }

  private static int value(DType type, int rank, int ranks, int index) {
    if ((rank + index) % ((ranks + CONTRIBUTORS - 1) / CONTRIBUTORS) != 0) {
      return 0;
    }
    int mixed = (index + rank * PERIOD + 1) * 0x9E3779B1;
    int value = 1 + (((mixed ^ (mixed >>> 15)) * 0x85EBCA6B) >>> 28);
    // Mostly false, or an OR over ranks would be true everywhere.
    return type == DType.BOOL ? value / 14 : value;
  }
}
