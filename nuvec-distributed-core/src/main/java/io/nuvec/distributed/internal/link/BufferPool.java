package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.memory.BufferMemory;
import io.nuvec.distributed.internal.memory.Memory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * Direct buffers that pass from one generation to the next. Java frees them only at a collection,
 * which a process that allocates nothing may never run. The pool holds them weakly, so it shrinks
 * at the very collection that would have freed them.
 */
public final class BufferPool {
  private static final Map<Long, Deque<Reference<BufferMemory>>> bySize = new ConcurrentHashMap<>();

  private BufferPool() {}

  /** A buffer with arbitrary contents. */
  public static BufferMemory take(long bytes) {
    Deque<Reference<BufferMemory>> shelf = shelf(bytes);
    for (var spare = shelf.pollFirst(); spare != null; spare = shelf.pollFirst()) {
      BufferMemory buffer = spare.get();
      if (buffer != null) {
        return buffer;
      }
    }
    return Memory.allocate(bytes);
  }

  public static void give(BufferMemory buffer) {
    shelf(buffer.size()).addFirst(new WeakReference<>(buffer));
  }

  private static Deque<Reference<BufferMemory>> shelf(long bytes) {
    return bySize.computeIfAbsent(bytes, size -> new ConcurrentLinkedDeque<>());
  }
}
