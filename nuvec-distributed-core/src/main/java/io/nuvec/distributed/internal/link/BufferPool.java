package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.memory.BufferMemory;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * Direct buffers that pass from one generation to the next. Java frees them only at a collection,
 * which a process that allocates nothing may never run.
 */
public final class BufferPool {
  private static final Map<Long, Deque<BufferMemory>> bySize = new ConcurrentHashMap<>();

  private BufferPool() {}

  /** A buffer with arbitrary contents. */
  public static BufferMemory take(long bytes) {
    BufferMemory buffer = shelf(bytes).pollFirst();
    return buffer != null ? buffer : Memory.allocate(bytes);
  }

  public static void give(BufferMemory buffer) {
    shelf(buffer.size()).addFirst(buffer);
  }

  private static Deque<BufferMemory> shelf(long bytes) {
    return bySize.computeIfAbsent(bytes, size -> new ConcurrentLinkedDeque<>());
  }
}
