package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.internal.link.BufferPool;
import io.nuvec.distributed.internal.memory.BufferMemory;
import io.nuvec.distributed.internal.memory.Memory;
import org.jspecify.annotations.Nullable;

/** Pooled memory that grows to what its owner needs, so that small calls hold little. */
final class Scratch {
  private static final long SMALLEST = 4096;

  private @Nullable BufferMemory memory;

  /** At least this many bytes, of which the first {@code kept} stay as they were. */
  Memory reserve(long bytes, long kept) {
    BufferMemory old = memory;
    if (old != null && old.size() >= bytes) {
      return old;
    }
    BufferMemory larger = BufferPool.take(Long.highestOneBit(Math.max(bytes, SMALLEST) - 1) << 1);
    if (old != null) {
      old.copyTo(0, larger, 0, kept);
    }
    close();
    memory = larger;
    return larger;
  }

  void close() {
    BufferMemory given = memory;
    if (given != null) {
      memory = null;
      BufferPool.give(given);
    }
  }
}
