package io.nuvec.distributed.internal.memory;

import java.lang.reflect.Array;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * Memory in a {@code short[]}, {@code int[]}, {@code long[]}, {@code float[]} or {@code double[]},
 * or in a typed buffer on the heap that hides its array.
 */
public final class ArrayMemory extends Memory {
  private static final float[] NOTHING = {};

  private Object array = NOTHING;
  private int kind;
  private int shift;
  private long start;
  private long size;

  /** Empty until {@link #bind}. */
  public ArrayMemory() {}

  public ArrayMemory(Object array) {
    bind(array);
  }

  /** Points this instance at another array, so that a call on a bare array allocates nothing. */
  public void bind(Object array) {
    this.array = array;
    kind = ArrayKind.of(array);
    shift = ArrayKind.shift(kind);
    start = 0;
    size = (long) (array instanceof Buffer view ? view.limit() : Array.getLength(array)) << shift;
  }

  /** Lets go of the array. */
  public void unbind() {
    array = NOTHING;
    size = 0;
  }

  /** Whether the two arrays have one type of element. */
  public boolean isLike(ArrayMemory other) {
    return kind == other.kind;
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public Memory slice(long offset, long bytes) {
    ArrayMemory slice = new ArrayMemory(array);
    slice.start = start + offset;
    slice.size = bytes;
    return slice;
  }

  @Override
  public boolean isReadOnly() {
    return array instanceof Buffer view && view.isReadOnly();
  }

  @Override
  public long getBits(long offset, int width) {
    if (isElement(offset, width)) {
      return ArrayKind.get(kind, array, index(offset));
    }
    long bits = 0;
    for (int i = 0; i < width; i++) {
      long element = ArrayKind.get(kind, array, index(offset + i));
      bits |= ((element >>> (8 * within(offset + i))) & 0xFF) << (8 * i);
    }
    return bits;
  }

  @Override
  public void setBits(long offset, int width, long bits) {
    if (isElement(offset, width)) {
      ArrayKind.set(kind, array, index(offset), bits);
      return;
    }
    for (int i = 0; i < width; i++) {
      int index = index(offset + i);
      int position = 8 * within(offset + i);
      long others = ArrayKind.get(kind, array, index) & ~(0xFFL << position);
      ArrayKind.set(kind, array, index, others | (((bits >>> (8 * i)) & 0xFF) << position));
    }
  }

  @Override
  void copyRun(long offset, Memory target, long targetOffset, long bytes) {
    if (target instanceof BufferMemory buffer) {
      buffer.exchange(targetOffset, this, offset, bytes, /* intoArray= */ false);
      return;
    }
    ArrayMemory other = (ArrayMemory) target;
    long copied = 0;
    if (other.kind == kind && within(offset) == other.within(targetOffset)) {
      if (within(offset) != 0) {
        copied = Math.min(bytes, (1 << shift) - within(offset));
        copyBytewise(offset, target, targetOffset, copied);
      }
      int count = (int) ((bytes - copied) >> shift);
      ArrayKind.copy(
          kind,
          array,
          index(offset + copied),
          other.array,
          other.index(targetOffset + copied),
          count);
      copied += (long) count << shift;
    }
    if (copied < bytes) {
      copyBytewise(offset + copied, target, targetOffset + copied, bytes - copied);
    }
  }

  @Override
  public float @Nullable [] floats() {
    return array instanceof float[] floats && within(0) == 0 ? floats : null;
  }

  @Override
  public int indexOf(long offset) {
    return index(offset);
  }

  @Override
  Object owner() {
    return array;
  }

  @Override
  long start() {
    return start;
  }

  int kind() {
    return kind;
  }

  int shift() {
    return shift;
  }

  int index(long offset) {
    return (int) ((start + offset) >> shift);
  }

  /** How far into its element a byte lies. */
  int within(long offset) {
    return (int) (start + offset) & ((1 << shift) - 1);
  }

  private boolean isElement(long offset, int width) {
    return width == 1 << shift && within(offset) == 0;
  }
}
