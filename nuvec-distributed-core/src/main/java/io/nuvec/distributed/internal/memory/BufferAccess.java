package io.nuvec.distributed.internal.memory;

import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lets internals reach the memory of a {@code TypedBuffer}, which has no public accessor. */
public final class BufferAccess {
  private static @Nullable Function<Object, Memory> accessor;

  private BufferAccess() {}

  /** Called as {@code TypedBuffer} is initialized, and so before any instance of it exists. */
  public static void install(Function<Object, Memory> memoryOfBuffer) {
    accessor = memoryOfBuffer;
  }

  public static Memory memoryOf(Object typedBuffer) {
    return Objects.requireNonNull(accessor).apply(typedBuffer);
  }
}
