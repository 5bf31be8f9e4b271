package io.nuvec.distributed.spring.shard.internal;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * A copy that is being loaded, with the updates that have come meanwhile. Guarded by its {@link
 * Copies}.
 */
final class Load {
  /** A loader that hangs must not fill the heap. */
  private static final long MOST_BYTES = 64 << 20;

  /** About what an update takes beside its request. */
  private static final int OVERHEAD_BYTES = 256;

  private final Deque<Missed> missed = new ArrayDeque<>();
  private long bytes;

  /** Returns false if it has missed too much, and must begin again. */
  boolean add(Copy.Work update, int requestBytes) {
    missed.add(new Missed(update, requestBytes + OVERHEAD_BYTES));
    bytes += missed.getLast().bytes;
    return bytes <= MOST_BYTES;
  }

  Copy.@Nullable Work next() {
    Missed next = missed.poll();
    if (next == null) {
      return null;
    }
    bytes -= next.bytes;
    return next.update;
  }

  void abandon() {
    missed.clear();
  }

  private record Missed(Copy.Work update, int bytes) {}
}
