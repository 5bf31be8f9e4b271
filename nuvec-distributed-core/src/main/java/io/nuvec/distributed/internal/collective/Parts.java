package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;

/** A run of one memory for each rank, of any length. Reused from call to call. */
final class Parts implements Blocks, AutoCloseable {
  private static final Memory NOTHING = new ArrayMemory();

  private final long[] offsets;
  private final long[] lengths;
  private Memory all = NOTHING;

  Parts(int size) {
    offsets = new long[size];
    lengths = new long[size];
  }

  /** Parts of one size, side by side. */
  Parts even(Memory memory, long each) {
    all = memory;
    for (int rank = 0; rank < lengths.length; rank++) {
      put(rank, rank * each, each);
    }
    return this;
  }

  /** Parts of these numbers of elements, side by side. */
  Parts counted(TypedBuffer buffer, long[] counts) {
    all = memoryOf(buffer);
    long offset = 0;
    for (int rank = 0; rank < lengths.length; rank++) {
      put(rank, offset, counts[rank] * buffer.dtype().byteSize());
      offset += lengths[rank];
    }
    return this;
  }

  /** A range cut into whole elements for each rank. The last parts may be short or empty. */
  Parts cut(Memory memory, long base, long bytes, int elementBytes) {
    all = memory;
    long each = Runs.size(bytes / elementBytes, lengths.length) * elementBytes;
    for (int rank = 0; rank < lengths.length; rank++) {
      put(rank, base + Runs.start(bytes, each, rank), Runs.length(bytes, each, rank));
    }
    return this;
  }

  /** Empty parts, until some are {@link #put}. */
  Parts none(Memory memory) {
    return even(memory, 0);
  }

  void put(int rank, long offset, long bytes) {
    offsets[rank] = offset;
    lengths[rank] = bytes;
  }

  long longest() {
    long longest = 0;
    for (long length : lengths) {
      longest = Math.max(longest, length);
    }
    return longest;
  }

  boolean hasEmptyPart() {
    for (long length : lengths) {
      if (length == 0) {
        return true;
      }
    }
    return false;
  }

  /** Lets go of the caller's memory. */
  @Override
  public void close() {
    all = NOTHING;
  }

  @Override
  public Memory memory(int rank) {
    return all;
  }

  @Override
  public long offset(int rank) {
    return offsets[rank];
  }

  @Override
  public long bytes(int rank) {
    return lengths[rank];
  }
}
