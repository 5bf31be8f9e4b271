package io.nuvec.distributed.internal.memory;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** One byte buffer, with the views of it that bulk copies and channels need, each made once. */
final class Chunk {
  final ByteBuffer bytes;

  private final AtomicReferenceArray<@Nullable Buffer> views =
      new AtomicReferenceArray<>(ArrayKind.COUNT * Long.BYTES);
  private final AtomicReference<@Nullable ByteBuffer> spareCursor = new AtomicReference<>();

  /** A segment is immutable, so threads may race to set it. */
  private @Nullable Object segment;

  Chunk(ByteBuffer source) {
    bytes = source.slice().order(ByteOrder.LITTLE_ENDIAN);
  }

  /** A typed view whose first element starts {@code skew} bytes in. */
  Buffer view(int kind, int skew) {
    int slot = kind * Long.BYTES + skew;
    Buffer view = views.getAcquire(slot);
    if (view == null) {
      view = ArrayKind.view(kind, bytes.slice(skew, bytes.capacity() - skew).order(bytes.order()));
      views.setRelease(slot, view);
    }
    return view;
  }

  /**
   * The bytes as a {@code MemorySegment}, but for an odd last one. That of a typed view is of the
   * plain native class even if the bytes are mapped. A second class would show in the JIT
   * compiler's profiles of the Vector API, and halve the speed of the application's own vector
   * loops.
   */
  Object segment() {
    Object made = segment;
    if (made == null) {
      made = Segments.of(bytes.asShortBuffer());
      segment = made;
    }
    return made;
  }

  /**
   * A buffer over a range, for a channel to move its position. It is lent, since two groups may
   * send from one buffer at once.
   */
  ByteBuffer borrowCursor(int offset, int length) {
    ByteBuffer cursor = spareCursor.getAndSet(null);
    if (cursor == null) {
      cursor = bytes.duplicate();
    }
    return cursor.limit(offset + length).position(offset);
  }

  void returnCursor(ByteBuffer cursor) {
    spareCursor.setRelease(cursor);
  }
}
