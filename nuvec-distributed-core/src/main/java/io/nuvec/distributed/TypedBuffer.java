package io.nuvec.distributed;

import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.BufferAccess;
import io.nuvec.distributed.internal.memory.Memory;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

/**
 * A flat run of elements of one type: what collectives read and write.
 *
 * <p>A buffer is a view. No factory copies, so a change to the array, buffer or segment shows here,
 * and the other way round. Make a buffer once and reuse it, and calls on it allocate nothing.
 */
public final class TypedBuffer {
  /** Far past any machine's memory, and small enough that byte counts cannot overflow. */
  private static final long MAX_BYTES = 1L << 50;

  private static final List<DType> TYPES_OF_SHORTS =
      List.of(DType.FLOAT16, DType.BFLOAT16, DType.UINT16, DType.INT16);

  static {
    BufferAccess.install(buffer -> ((TypedBuffer) buffer).memory);
  }

  private final Memory memory;
  private final DType dtype;
  private final long count;

  private TypedBuffer(Memory memory, DType dtype) {
    if (memory.size() % dtype.byteSize() != 0) {
      throw new IllegalArgumentException(
          "%d bytes are no whole number of %s elements, which take %d bytes each"
              .formatted(memory.size(), name(dtype), dtype.byteSize()));
    }
    this.memory = memory;
    this.dtype = dtype;
    this.count = memory.size() / dtype.byteSize();
  }

  /** A float32 view of the array. */
  public static TypedBuffer of(float[] values) {
    return of(values, DType.FLOAT32);
  }

  /** A float64 view of the array. */
  public static TypedBuffer of(double[] values) {
    return new TypedBuffer(new ArrayMemory(values), DType.FLOAT64);
  }

  /** An int64 view of the array. */
  public static TypedBuffer of(long[] values) {
    return of(values, DType.INT64);
  }

  /** An int32 view of the array. */
  public static TypedBuffer of(int[] values) {
    return of(values, DType.INT32);
  }

  /** An int16 view of the array. */
  public static TypedBuffer of(short[] values) {
    return of(values, DType.INT16);
  }

  /** An int8 view of the array. For another type, {@link #wrap} it. */
  public static TypedBuffer of(byte[] values) {
    return wrap(ByteBuffer.wrap(values), DType.INT8);
  }

  /** A view of the array as float32, or as complex64 with real and imaginary parts alternating. */
  public static TypedBuffer of(float[] values, DType type) {
    return ofArray(values, type, List.of(DType.FLOAT32, DType.COMPLEX64));
  }

  /** A view of the array's bits as int64 or uint64. */
  public static TypedBuffer of(long[] bits, DType type) {
    return ofArray(bits, type, List.of(DType.INT64, DType.UINT64));
  }

  /** A view of the array's bits as int32 or uint32. */
  public static TypedBuffer of(int[] bits, DType type) {
    return ofArray(bits, type, List.of(DType.INT32, DType.UINT32));
  }

  /** A view of the array's bits as float16, bfloat16, uint16 or int16. */
  public static TypedBuffer of(short[] bits, DType type) {
    return ofArray(bits, type, TYPES_OF_SHORTS);
  }

  /**
   * A view of a heap or direct buffer from its position to its limit, neither of which is moved. A
   * read-only buffer can be a call's input.
   *
   * @throws IllegalArgumentException if the elements take several bytes and the buffer is
   *     big-endian, or its length is no whole number of them
   */
  public static TypedBuffer wrap(ByteBuffer bytes, DType type) {
    if (type.byteSize() > 1 && bytes.order() != ByteOrder.LITTLE_ENDIAN) {
      throw bigEndian("ByteBuffer", type, "it");
    }
    return new TypedBuffer(Memory.wrap(bytes), type);
  }

  /**
   * A float32 view of a heap or direct buffer, under the rules of {@link #wrap(ByteBuffer, DType)}.
   * A heap buffer with no {@code array()} is seen to overlap another only if they begin or end
   * together.
   *
   * @throws UnsupportedOperationException before JDK 21, if it is direct and JNA does not load
   */
  public static TypedBuffer wrap(FloatBuffer values) {
    return wrapElements(values, values.order(), DType.FLOAT32);
  }

  /** A float64 view, as {@link #wrap(FloatBuffer)}. */
  public static TypedBuffer wrap(DoubleBuffer values) {
    return wrapElements(values, values.order(), DType.FLOAT64);
  }

  /** An int32 view, as {@link #wrap(FloatBuffer)}. */
  public static TypedBuffer wrap(IntBuffer values) {
    return wrapElements(values, values.order(), DType.INT32);
  }

  /** An int64 view, as {@link #wrap(FloatBuffer)}. */
  public static TypedBuffer wrap(LongBuffer values) {
    return wrapElements(values, values.order(), DType.INT64);
  }

  /** A view of the bits as float16, bfloat16, uint16 or int16, as {@link #wrap(FloatBuffer)}. */
  public static TypedBuffer wrap(ShortBuffer bits, DType type) {
    requireOneOf("ShortBuffer", type, TYPES_OF_SHORTS);
    return wrapElements(bits, bits.order(), type);
  }

  /**
   * A view of all of a {@code java.lang.foreign.MemorySegment}, which Java 17 cannot name. It may
   * be native, mapped or of an array, and may pass 2 GiB. A read-only one can be a call's input. A
   * call refuses it if its arena is closed, or confined to another thread. An array is written in
   * its own elements, so two threads must not share one of those.
   *
   * @throws IllegalArgumentException if it is no segment, if it is read-only and of an array other
   *     than {@code byte[]}, or if its length is no whole number of elements
   * @throws UnsupportedOperationException before JDK 21
   */
  public static TypedBuffer wrapSegment(Object segment, DType type) {
    return new TypedBuffer(Memory.wrapSegment(segment), type);
  }

  /**
   * Zeroed direct memory, which may pass 2 GiB. The garbage collector frees it.
   *
   * @throws OutOfMemoryError if the JVM's limit on direct memory does not allow it
   */
  public static TypedBuffer allocate(DType type, long count) {
    long most = MAX_BYTES / type.byteSize();
    if (count < 0 || count > most) {
      throw new IllegalArgumentException("count is " + count + ", but must be 0 to " + most);
    }
    long bytes = count * type.byteSize();
    try {
      return new TypedBuffer(Memory.allocate(bytes), type);
    } catch (OutOfMemoryError e) {
      OutOfMemoryError explained =
          new OutOfMemoryError(
              ("no direct memory for %s x %d (%d bytes). Raise -XX:MaxDirectMemorySize, which"
                      + " defaults to the heap's limit, or reuse buffers.")
                  .formatted(name(type), count, bytes));
      explained.initCause(e);
      throw explained;
    }
  }

  /** The type of the elements. */
  public DType dtype() {
    return dtype;
  }

  /** The number of elements. */
  public long count() {
    return count;
  }

  /**
   * A view of {@code count} elements from {@code offset}.
   *
   * @throws IllegalArgumentException if that range is not within this buffer
   */
  public TypedBuffer slice(long offset, long count) {
    if (offset < 0 || count < 0 || count > this.count - offset) {
      throw new IllegalArgumentException(
          "a slice of " + count + " elements at " + offset + " is not within " + this);
    }
    int width = dtype.byteSize();
    return new TypedBuffer(memory.slice(offset * width, count * width), dtype);
  }

  /** An element as the nearest double; of a complex number, the real part. */
  public double getDouble(long index) {
    return Elements.toDouble(dtype, bits(index));
  }

  /**
   * Sets an element. Floating-point types round to nearest even, integers drop the fraction and
   * wrap around, and a complex number gets an imaginary part of zero.
   */
  public void setDouble(long index, double value) {
    setBits(index, Elements.fromDouble(dtype, value));
  }

  /** An element as a long, without its fraction; of a uint64, the bits. */
  public long getLong(long index) {
    return Elements.toLong(dtype, bits(index));
  }

  /** Sets an element. Integers keep the low bits, and other types convert as {@link #setDouble}. */
  public void setLong(long index, long value) {
    setBits(index, Elements.fromLong(dtype, value));
  }

  /**
   * Copies every element of a buffer with the same count into this one: in bulk if the types are
   * the same, else converting each as {@link #setDouble} or {@link #setLong} does.
   *
   * @throws IllegalArgumentException if the counts differ or the buffers overlap in part
   */
  public void copyFrom(TypedBuffer source) {
    if (source.count != count) {
      throw new IllegalArgumentException(
          "cannot copy " + source + " to " + this + ": counts differ");
    }
    long overlap = memory.overlapOf(source.memory);
    if (overlap != Memory.APART && !(source.dtype == dtype && overlap == 0)) {
      throw new IllegalArgumentException("cannot copy between buffers that overlap");
    }
    if (source.dtype == dtype) {
      source.memory.copyTo(0, memory, 0, memory.size());
    } else if (dtype.isFloatingPoint() || source.dtype.isFloatingPoint()) {
      for (long i = 0; i < count; i++) {
        setDouble(i, source.getDouble(i));
      }
    } else {
      for (long i = 0; i < count; i++) {
        setLong(i, source.getLong(i));
      }
    }
  }

  /** The same as {@code target.copyFrom(this)}. To fill an array, pass {@code of(array)}. */
  public void copyTo(TypedBuffer target) {
    target.copyFrom(this);
  }

  /** The type and count, such as {@code float32 x 12}. */
  @Override
  public String toString() {
    return name(dtype) + " x " + count;
  }

  private static TypedBuffer ofArray(Object array, DType type, List<DType> allowed) {
    requireOneOf(array.getClass().getSimpleName(), type, allowed);
    return new TypedBuffer(new ArrayMemory(array), type);
  }

  private static TypedBuffer wrapElements(Buffer elements, ByteOrder order, DType type) {
    if (order != ByteOrder.LITTLE_ENDIAN) {
      throw bigEndian("buffer", type, "the ByteBuffer that it is a view of");
    }
    return new TypedBuffer(Memory.wrapElements(elements), type);
  }

  private static void requireOneOf(String holder, DType type, List<DType> allowed) {
    if (!allowed.contains(type)) {
      throw new IllegalArgumentException(
          "a %s cannot hold %s. It can hold %s.".formatted(holder, type, allowed));
    }
  }

  private static IllegalArgumentException bigEndian(String holder, DType type, String bytes) {
    return new IllegalArgumentException(
        ("the %s is big-endian, but %s elements are little-endian. Call"
                + " order(ByteOrder.LITTLE_ENDIAN) on %s before you fill it, and again after"
                + " slice() or duplicate().")
            .formatted(holder, name(type), bytes));
  }

  private long bits(long index) {
    return memory.getBits(Objects.checkIndex(index, count) * dtype.byteSize(), dtype.byteSize());
  }

  private void setBits(long index, long bits) {
    memory.setBits(Objects.checkIndex(index, count) * dtype.byteSize(), dtype.byteSize(), bits);
  }

  private static String name(DType type) {
    return type.name().toLowerCase(Locale.ROOT);
  }
}
