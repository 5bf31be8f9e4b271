package io.nuvec.distributed.internal.rdma;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Zeroed memory that Java reads and writes without a native call, and that C knows by its address.
 * The address is valid only while the block is reachable.
 */
final class NativeBlock {
  final ByteBuffer bytes;
  final long address;

  NativeBlock(int size) {
    this(size, Long.BYTES);
  }

  NativeBlock(int size, int alignment) {
    ByteBuffer padded = ByteBuffer.allocateDirect(size + alignment);
    int skip = alignment - padded.alignmentOffset(0, alignment);
    bytes = padded.slice(skip, size).order(ByteOrder.nativeOrder());
    address = Pointer.nativeValue(Native.getDirectBufferPointer(padded)) + skip;
  }

  /** A field of a struct that the library owns. */
  static int intAt(long struct, int offset) {
    return new Pointer(struct).getInt(offset);
  }

  /** Zeroes the block for its next use. */
  ByteBuffer cleared() {
    for (int at = 0; at < bytes.capacity(); at += Long.BYTES) {
      bytes.putLong(at, 0);
    }
    return bytes;
  }
}
