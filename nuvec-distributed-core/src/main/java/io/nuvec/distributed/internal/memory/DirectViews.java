package io.nuvec.distributed.internal.memory;

import com.sun.jna.Native;
import java.nio.Buffer;
import java.nio.ByteBuffer;

/**
 * Reaches the bytes under a direct typed buffer, which only JNA can before JDK 21. Without their
 * address, two views of the same weights could not be told from two arrays.
 */
final class DirectViews {
  private DirectViews() {}

  static Memory memoryOf(Buffer view, long offset, long bytes) {
    ByteBuffer same = Native.getDirectBufferPointer(view).getByteBuffer(offset, bytes);
    ByteBuffer all = view.isReadOnly() ? same.asReadOnlyBuffer() : same;
    return BufferMemory.over(bytes, view, (at, length) -> all.slice((int) at, length));
  }
}
