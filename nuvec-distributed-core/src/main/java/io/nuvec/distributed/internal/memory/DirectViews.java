package io.nuvec.distributed.internal.memory;

import com.sun.jna.Native;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.Buffer;
import java.nio.ByteBuffer;

/**
 * Reaches the bytes under a direct typed buffer, which only JNA can before JDK 21. Without their
 * address, two views of the same weights could not be told from two arrays.
 */
final class DirectViews {
  private static final Cleaner KEEPER = Cleaner.create();

  private DirectViews() {}

  @SuppressWarnings("ReachabilityFenceUsage") // It is the lambda that holds the view.
  static Memory memoryOf(Buffer view, long offset, long bytes) {
    ByteBuffer same;
    try {
      same = Native.getDirectBufferPointer(view).getByteBuffer(offset, bytes);
    } catch (LinkageError e) {
      throw new UnsupportedOperationException(
          "before JDK 21 a direct typed buffer needs JNA, which did not load. Wrap its ByteBuffer instead.",
          e);
    }
    // JNA's buffer knows only an address, and the memory would be freed with the view.
    KEEPER.register(same, () -> Reference.reachabilityFence(view));
    ByteBuffer all = view.isReadOnly() ? same.asReadOnlyBuffer() : same;
    return BufferMemory.over(bytes, (at, length) -> all.slice((int) at, length));
  }
}
