package io.nuvec.distributed.internal.memory;

import io.nuvec.distributed.internal.util.LaterJdk;
import io.nuvec.distributed.internal.util.Unchecked;
import java.lang.invoke.MethodHandle;
import java.nio.Buffer;
import java.nio.ByteBuffer;

/** Makes a {@code MemorySegment}. This class loads only on a JDK that has them. */
final class Segments {
  private static final MethodHandle OF_BUFFER =
      LaterJdk.method(LaterJdk.type("java.lang.foreign.MemorySegment"), "ofBuffer", Buffer.class);

  private Segments() {}

  static Object of(ByteBuffer bytes) {
    try {
      return OF_BUFFER.invokeExact((Object) bytes);
    } catch (Throwable e) {
      throw Unchecked.of(e);
    }
  }
}
