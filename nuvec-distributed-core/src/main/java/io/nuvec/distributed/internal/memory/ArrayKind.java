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
 * inlines where a call through an enum's five subclasses would not. An "array" may also be a typed
 * buffer, such as a {@code FloatBuffer}.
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
    if (array instanceof float[] || array instanceof FloatBuffer) {
      return FLOAT;
    } else if (array instanceof short[] || array instanceof ShortBuffer) {
      return SHORT;
    } else if (array instanceof int[] || array instanceof IntBuffer) {
      return INT;
    } else if (array instanceof long[] || array instanceof LongBuffer) {
      return LONG;
    } else if (array instanceof double[] || array instanceof DoubleBuffer) {
      return DOUBLE;
    }
    throw new IllegalArgumentException("not a numeric array: " + array.getClass().getSimpleName());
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
    if (array instanceof Buffer view) {
      return getFromView(kind, view, index);
    }
    return switch (kind) {
      case FLOAT -> Integer.toUnsignedLong(Float.floatToRawIntBits(((float[]) array)[index]));
      case SHORT -> Short.toUnsignedLong(((short[]) array)[index]);
      case INT -> Integer.toUnsignedLong(((int[]) array)[index]);
      case LONG -> ((long[]) array)[index];
      default -> Double.doubleToRawLongBits(((double[]) array)[index]);
    };
  }

  static void set(int kind, Object array, int index, long bits) {
    if (array instanceof Buffer view) {
      setInView(kind, view, index, bits);
      return;
    }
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

  static void copy(int kind, Object from, int fromIndex, Object to, int toIndex, int count) {
    if (from instanceof Buffer source && to instanceof Buffer target) {
      copyBetweenViews(kind, source, fromIndex, target, toIndex, count);
    } else if (from instanceof Buffer source) {
      load(kind, source, fromIndex, to, toIndex, count);
    } else if (to instanceof Buffer target) {
      store(kind, target, toIndex, from, fromIndex, count);
    } else {
      System.arraycopy(from, fromIndex, to, toIndex, count);
    }
  }

  private static long getFromView(int kind, Buffer view, int index) {
    return switch (kind) {
      case FLOAT ->
          Integer.toUnsignedLong(Float.floatToRawIntBits(((FloatBuffer) view).get(index)));
      case SHORT -> Short.toUnsignedLong(((ShortBuffer) view).get(index));
      case INT -> Integer.toUnsignedLong(((IntBuffer) view).get(index));
      case LONG -> ((LongBuffer) view).get(index);
      default -> Double.doubleToRawLongBits(((DoubleBuffer) view).get(index));
    };
  }

  private static void setInView(int kind, Buffer view, int index, long bits) {
    switch (kind) {
      case FLOAT -> ((FloatBuffer) view).put(index, Float.intBitsToFloat((int) bits));
      case SHORT -> ((ShortBuffer) view).put(index, (short) bits);
      case INT -> ((IntBuffer) view).put(index, (int) bits);
      case LONG -> ((LongBuffer) view).put(index, bits);
      default -> ((DoubleBuffer) view).put(index, Double.longBitsToDouble(bits));
    }
  }

  private static void copyBetweenViews(
      int kind, Buffer from, int fromIndex, Buffer to, int toIndex, int count) {
    switch (kind) {
      case FLOAT -> ((FloatBuffer) to).put(toIndex, (FloatBuffer) from, fromIndex, count);
      case SHORT -> ((ShortBuffer) to).put(toIndex, (ShortBuffer) from, fromIndex, count);
      case INT -> ((IntBuffer) to).put(toIndex, (IntBuffer) from, fromIndex, count);
      case LONG -> ((LongBuffer) to).put(toIndex, (LongBuffer) from, fromIndex, count);
      default -> ((DoubleBuffer) to).put(toIndex, (DoubleBuffer) from, fromIndex, count);
    }
  }

  private static void load(int kind, Buffer view, int at, Object array, int index, int count) {
    switch (kind) {
      case FLOAT -> ((FloatBuffer) view).get(at, (float[]) array, index, count);
      case SHORT -> ((ShortBuffer) view).get(at, (short[]) array, index, count);
      case INT -> ((IntBuffer) view).get(at, (int[]) array, index, count);
      case LONG -> ((LongBuffer) view).get(at, (long[]) array, index, count);
      default -> ((DoubleBuffer) view).get(at, (double[]) array, index, count);
    }
  }

  private static void store(int kind, Buffer view, int at, Object array, int index, int count) {
    switch (kind) {
      case FLOAT -> ((FloatBuffer) view).put(at, (float[]) array, index, count);
      case SHORT -> ((ShortBuffer) view).put(at, (short[]) array, index, count);
      case INT -> ((IntBuffer) view).put(at, (int[]) array, index, count);
      case LONG -> ((LongBuffer) view).put(at, (long[]) array, index, count);
      default -> ((DoubleBuffer) view).put(at, (double[]) array, index, count);
    }
  }
}
