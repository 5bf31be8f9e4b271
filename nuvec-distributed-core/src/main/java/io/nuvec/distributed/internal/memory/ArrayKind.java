package io.nuvec.distributed.internal.memory;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/**
 * What differs between the primitive array types. Plain integer tags, because a switch on them
 * inlines where a call through an enum's five subclasses would not.
 */
final class ArrayKind {
  static final int FLOAT = 0;
  static final int SHORT = 1;
  static final int INT = 2;
  static final int LONG = 3;
  static final int DOUBLE = 4;
  static final int COUNT = 5;

  private ArrayKind() {}

  static int of(Object array) {
    if (array instanceof float[]) {
      return FLOAT;
    } else if (array instanceof short[]) {
      return SHORT;
    } else if (array instanceof int[]) {
      return INT;
    } else if (array instanceof long[]) {
      return LONG;
    } else if (array instanceof double[]) {
      return DOUBLE;
    }
    throw new IllegalArgumentException("not a numeric array: " + array.getClass());
  }

  /** The base-2 logarithm of an element's size. */
  static int shift(int kind) {
    return switch (kind) {
      case SHORT -> 1;
      case FLOAT, INT -> 2;
      default -> 3;
    };
  }

  static long get(int kind, Object array, int index) {
    return switch (kind) {
      case FLOAT -> Integer.toUnsignedLong(Float.floatToRawIntBits(((float[]) array)[index]));
      case SHORT -> Short.toUnsignedLong(((short[]) array)[index]);
      case INT -> Integer.toUnsignedLong(((int[]) array)[index]);
      case LONG -> ((long[]) array)[index];
      default -> Double.doubleToRawLongBits(((double[]) array)[index]);
    };
  }

  static void set(int kind, Object array, int index, long bits) {
    switch (kind) {
      case FLOAT -> ((float[]) array)[index] = Float.intBitsToFloat((int) bits);
      case SHORT -> ((short[]) array)[index] = (short) bits;
      case INT -> ((int[]) array)[index] = (int) bits;
      case LONG -> ((long[]) array)[index] = bits;
      default -> ((double[]) array)[index] = Double.longBitsToDouble(bits);
    }
  }

  static Buffer view(int kind, ByteBuffer bytes) {
    return switch (kind) {
      case FLOAT -> bytes.asFloatBuffer();
      case SHORT -> bytes.asShortBuffer();
      case INT -> bytes.asIntBuffer();
      case LONG -> bytes.asLongBuffer();
      default -> bytes.asDoubleBuffer();
    };
  }

  static void load(int kind, Buffer view, int at, Object array, int index, int count) {
    switch (kind) {
      case FLOAT -> ((FloatBuffer) view).get(at, (float[]) array, index, count);
      case SHORT -> ((ShortBuffer) view).get(at, (short[]) array, index, count);
      case INT -> ((IntBuffer) view).get(at, (int[]) array, index, count);
      case LONG -> ((LongBuffer) view).get(at, (long[]) array, index, count);
      default -> ((DoubleBuffer) view).get(at, (double[]) array, index, count);
    }
  }

  static void store(int kind, Buffer view, int at, Object array, int index, int count) {
    switch (kind) {
      case FLOAT -> ((FloatBuffer) view).put(at, (float[]) array, index, count);
      case SHORT -> ((ShortBuffer) view).put(at, (short[]) array, index, count);
      case INT -> ((IntBuffer) view).put(at, (int[]) array, index, count);
      case LONG -> ((LongBuffer) view).put(at, (long[]) array, index, count);
      default -> ((DoubleBuffer) view).put(at, (double[]) array, index, count);
    }
  }
}
