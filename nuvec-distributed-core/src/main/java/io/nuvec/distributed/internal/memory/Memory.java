package io.nuvec.distributed.internal.memory;

import io.nuvec.distributed.internal.util.Unchecked;
import io.nuvec.distributed.internal.util.Uninlined;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A run of little-endian bytes, in a primitive array or in byte buffers.
 *
 * <p>Offsets and lengths are in bytes and need not be aligned. Callers check their own bounds. No
 * access allocates once warm, and threads may share one instance for reading.
 */
public abstract sealed class Memory permits ArrayMemory, BufferMemory {
  /** See {@link #overlapOf}. */
  public static final long APART = Long.MIN_VALUE;

  /** Java tells a direct buffer's address only modulo this. */
  static final int CIRCLE = 1 << 30;

  private static MethodHandle copyRun = Uninlined.method(MethodHandles.lookup(), "copyRun");

  Memory() {}

  /** The bytes from position to limit, whatever the buffer's byte order. */
  public static BufferMemory wrap(ByteBuffer bytes) {
    return BufferMemory.over(bytes);
  }

  /** The elements of a typed buffer, such as a {@code FloatBuffer}, from position to limit. */
  public static Memory wrapElements(Buffer elements) {
    int shift = ArrayKind.shift(ArrayKind.of(elements));
    long offset = (long) elements.position() << shift;
    long bytes = (long) elements.remaining() << shift;
    if (elements.hasArray()) {
      long arrayOffset = (long) elements.arrayOffset() << shift;
      return new ArrayMemory(elements.array()).slice(arrayOffset + offset, bytes);
    } else if (!elements.isDirect() || bytes == 0) {
      return new ArrayMemory(elements.slice());
    }
    return Runtime.version().feature() >= Segments.FIRST_JDK
        ? Segments.memoryOf(Segments.of(elements))
        : DirectViews.memoryOf(elements, offset, bytes);
  }

  /** All of a {@code MemorySegment}. */
  public static Memory wrapSegment(Object segment) {
    if (Runtime.version().feature() < Segments.FIRST_JDK) {
      throw new UnsupportedOperationException(
          "a MemorySegment needs JDK %d or later, but this is %s"
              .formatted(Segments.FIRST_JDK, Runtime.version()));
    }
    return Segments.memoryOf(segment);
  }

  /** Zeroed direct memory of any size, starting on a cache line. */
  public static BufferMemory allocate(long bytes) {
    return BufferMemory.direct(bytes, BufferMemory.CHUNK_SHIFT);
  }

  public abstract long size();

  public abstract Memory slice(long offset, long bytes);

  public abstract boolean isReadOnly();

  /** The {@code width} bytes (1, 2, 4 or 8) at an offset, zero-extended. */
  public abstract long getBits(long offset, int width);

  public abstract void setBits(long offset, int width, long bits);

  /**
   * Copies at memory speed, except between arrays of different element types, which goes byte by
   * byte. The two ranges must be disjoint or the same.
   */
  public final void copyTo(long offset, Memory target, long targetOffset, long bytes) {
    try {
      if (!copyIfShort(offset, target, targetOffset, bytes)) {
        copyRun.invokeExact(this, offset, target, targetOffset, bytes);
      }
    } catch (Throwable e) {
      throw Unchecked.of(e);
    }
  }

  /** Copies a few words without setting up a bulk copy, or returns false. */
  boolean copyIfShort(long offset, Memory target, long targetOffset, long bytes) {
    return false;
  }

  abstract void copyRun(long offset, Memory target, long targetOffset, long bytes);

  /** The native {@code MemorySegment} that holds all of a range, or null. Needs JDK 21. */
  public @Nullable Object segment(long offset, int bytes) {
    return null;
  }

  /** The {@code float[]} that holds the bytes, or null. */
  public float @Nullable [] floats() {
    return null;
  }

  /** Where an offset lies in its {@link #segment}, or in its array. */
  public abstract int indexOf(long offset);

  /** What holds the bytes, for telling whether two instances share them. */
  abstract Object owner();

  /** Where this run starts within its {@link #owner}. */
  abstract long start();

  /** The run's place in a circle of {@link #CIRCLE} bytes. Runs that overlap do so there too. */
  int place() {
    return hidesItsArray() ? 0 : (int) (System.identityHashCode(owner()) + start()) & (CIRCLE - 1);
  }

  /**
   * How many bytes after this run's start the other starts, or {@link #APART} if they share no
   * byte. This must be a run that the caller may write to, as finding out can change a byte for a
   * moment.
   */
  @SuppressWarnings("ReferenceEquality")
  public final long overlapOf(Memory other) {
    if (owner() != other.owner()) {
      return hidesItsArray() || other.hidesItsArray()
          ? overlapAtAnEnd(other)
          : overlapByAddress(other);
    }
    long distance = other.start() - start();
    return shareAByte(distance, other) ? distance : APART;
  }

  /** As a read-only buffer on the heap does, or a typed view of a {@code ByteBuffer} there. */
  private boolean hidesItsArray() {
    return owner() instanceof Buffer buffer && !buffer.isDirect();
  }

  /** With no array to compare, only runs that begin or end together can be found out. */
  private long overlapAtAnEnd(Memory other) {
    if (size() == 0 || other.size() == 0) {
      return APART;
    } else if (isSameByte(0, other, 0)) {
      return 0;
    }
    return isSameByte(size() - 1, other, other.size() - 1) ? size() - other.size() : APART;
  }

  final boolean isSameByte(long offset, Memory other, long otherOffset) {
    long before = getBits(offset, 1);
    if (before != other.getBits(otherOffset, 1)) {
      return false;
    }
    setBits(offset, 1, ~before);
    boolean same = other.getBits(otherOffset, 1) != before;
    setBits(offset, 1, before);
    return same;
  }

  /** For runs whose owners differ, but may be views of one address. */
  long overlapByAddress(Memory other) {
    return APART;
  }

  final boolean shareAByte(long distance, Memory other) {
    return Math.max(0, distance) < Math.min(size(), distance + other.size());
  }

  /** Whether {@code other} is known to start exactly {@code offset} bytes into this run. */
  @SuppressWarnings("ReferenceEquality")
  public final boolean holdsAt(long offset, Memory other) {
    return owner() == other.owner() && start() + offset == other.start();
  }

  public final void clear(long offset, long bytes) {
    fill(offset, bytes, 1, 0);
  }

  /** Sets each element of a range, of {@code width} bytes, to these bits. */
  public final void fill(long offset, long bytes, int width, long bits) {
    if (bytes > 0) {
      setBits(offset, width, bits);
    }
    // What is already set serves as the source for the rest, in runs that stay in the cache.
    for (long done = width; done < bytes; ) {
      long run = Math.min(Math.min(done, 16 * 1024), bytes - done);
      copyTo(offset, this, offset + done, run);
      done += run;
    }
  }

  final void copyBytewise(long offset, Memory target, long targetOffset, long bytes) {
    for (long i = 0; i < bytes; i++) {
      target.setBits(targetOffset + i, 1, getBits(offset + i, 1));
    }
  }
}
