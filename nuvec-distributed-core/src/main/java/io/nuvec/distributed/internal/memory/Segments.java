package io.nuvec.distributed.internal.memory;

import static io.nuvec.distributed.internal.util.LaterJdk.method;

import io.nuvec.distributed.internal.util.LaterJdk;
import io.nuvec.distributed.internal.util.Unchecked;
import java.lang.invoke.MethodHandle;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.Optional;

/** Makes and unwraps a {@code MemorySegment}. This class loads only on a JDK that has them. */
final class Segments {
  static final int FIRST_JDK = 21;

  private static final Class<?> SEGMENT = LaterJdk.type("java.lang.foreign.MemorySegment");
  private static final MethodHandle OF_BUFFER = method(SEGMENT, "ofBuffer", Buffer.class);
  private static final MethodHandle BYTE_SIZE = method(SEGMENT, "byteSize");
  private static final MethodHandle ADDRESS = method(SEGMENT, "address");
  private static final MethodHandle IS_NATIVE = method(SEGMENT, "isNative");
  private static final MethodHandle HEAP_BASE = method(SEGMENT, "heapBase");
  private static final MethodHandle AS_SLICE = method(SEGMENT, "asSlice", long.class, long.class);
  private static final MethodHandle AS_BYTE_BUFFER = method(SEGMENT, "asByteBuffer");

  private Segments() {}

  static Object of(Buffer buffer) {
    try {
      return OF_BUFFER.invokeExact((Object) buffer);
    } catch (Throwable e) {
      throw Unchecked.of(e);
    }
  }

  /** Its byte buffers share its arena, so the JDK checks every access as it would the segment's. */
  static Memory memoryOf(Object segment) {
    if (!SEGMENT.isInstance(segment)) {
      throw new IllegalArgumentException(
          "segment is a " + segment.getClass().getTypeName() + ", and not a MemorySegment");
    }
    try {
      long size = (long) BYTE_SIZE.invokeExact(segment);
      if ((boolean) IS_NATIVE.invokeExact(segment)) {
        return BufferMemory.over(size, (at, length) -> bytesOf(segment, at, length));
      }
      Object array = ((Optional<?>) HEAP_BASE.invoke(segment)).orElse(null);
      return array == null || array instanceof byte[]
          ? Memory.wrap(bytesOf(segment, 0, size))
          : new ArrayMemory(array).slice((long) ADDRESS.invokeExact(segment), size);
    } catch (UnsupportedOperationException hidden) {
      throw new IllegalArgumentException(
          "a read-only segment hides its array, unless that is a byte[]. Wrap the writable one.",
          hidden);
    } catch (Throwable e) {
      throw Unchecked.of(e);
    }
  }

  private static ByteBuffer bytesOf(Object segment, long offset, long bytes) {
    try {
      return (ByteBuffer) AS_BYTE_BUFFER.invoke(AS_SLICE.invokeExact(segment, offset, bytes));
    } catch (Throwable e) {
      throw Unchecked.of(e);
    }
  }
}
