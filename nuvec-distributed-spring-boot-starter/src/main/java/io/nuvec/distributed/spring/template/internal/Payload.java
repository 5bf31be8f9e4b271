package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A request or a result as bytes.
 *
 * @param dtype that of the elements, which are little-endian
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
public record Payload(Kind kind, DType dtype, byte[] bytes) {
  static final Payload NULL = json(new byte[0]);

  /** Their order is part of the wire format. */
  public enum Kind {
    /** JSON, or no bytes for null. */
    JSON,
    ARRAY,
    BUFFER
  }

  static Payload json(byte[] bytes) {
    return new Payload(Kind.JSON, DType.INT8, bytes);
  }

  /** Copies an array of primitives, and gives null for anything else. */
  static @Nullable Payload ofArray(Object value) {
    if (value instanceof byte[] bytes) {
      return new Payload(Kind.ARRAY, DType.INT8, bytes.clone());
    } else if (value instanceof float[] floats) {
      return array(DType.FLOAT32, floats.length, out -> out.asFloatBuffer().put(floats));
    } else if (value instanceof double[] doubles) {
      return array(DType.FLOAT64, doubles.length, out -> out.asDoubleBuffer().put(doubles));
    } else if (value instanceof long[] longs) {
      return array(DType.INT64, longs.length, out -> out.asLongBuffer().put(longs));
    } else if (value instanceof int[] ints) {
      return array(DType.INT32, ints.length, out -> out.asIntBuffer().put(ints));
    } else if (value instanceof short[] shorts) {
      return array(DType.INT16, shorts.length, out -> out.asShortBuffer().put(shorts));
    } else if (value instanceof char[] chars) {
      return array(DType.UINT16, chars.length, out -> out.asCharBuffer().put(chars));
    } else if (value instanceof boolean[] flags) {
      byte[] bytes = new byte[flags.length];
      for (int i = 0; i < flags.length; i++) {
        bytes[i] = (byte) (flags[i] ? 1 : 0);
      }
      return new Payload(Kind.ARRAY, DType.BOOL, bytes);
    }
    return null;
  }

  static Payload copyOf(TypedBuffer buffer) {
    int length = Math.toIntExact(buffer.count() * buffer.dtype().byteSize());
    Payload copy = new Payload(Kind.BUFFER, buffer.dtype(), new byte[length]);
    buffer.copyTo(copy.asBuffer());
    return copy;
  }

  public static Payload decode(Decoder in) throws ProtocolException {
    return new Payload(in.choice(Kind.class), in.choice(DType.class), in.bytes());
  }

  public Encoder encode(Encoder out) {
    return out.choice(kind).choice(dtype).bytes(bytes);
  }

  /** For a second reader, since an array or a buffer is read in place. */
  public Payload copy() {
    return new Payload(kind, dtype, bytes.clone());
  }

  TypedBuffer asBuffer() {
    return TypedBuffer.wrap(littleEndian(bytes), dtype);
  }

  /** Its elements, or null if Java has no array of their type. */
  @Nullable Object toArray() {
    ByteBuffer in = littleEndian(bytes);
    int count = bytes.length / dtype.byteSize();
    return switch (dtype) {
      case FLOAT32 -> filled(new float[count], in.asFloatBuffer()::get);
      case FLOAT64 -> filled(new double[count], in.asDoubleBuffer()::get);
      case INT64 -> filled(new long[count], in.asLongBuffer()::get);
      case INT32 -> filled(new int[count], in.asIntBuffer()::get);
      case INT16 -> filled(new short[count], in.asShortBuffer()::get);
      case UINT16 -> kind == Kind.ARRAY ? filled(new char[count], in.asCharBuffer()::get) : null;
      case INT8 -> bytes;
      case BOOL -> toBooleans();
      default -> null;
    };
  }

  private boolean[] toBooleans() {
    boolean[] flags = new boolean[bytes.length];
    for (int i = 0; i < flags.length; i++) {
      flags[i] = bytes[i] != 0;
    }
    return flags;
  }

  private static Payload array(DType dtype, int count, Consumer<ByteBuffer> fill) {
    byte[] bytes = new byte[Math.multiplyExact(count, dtype.byteSize())];
    fill.accept(littleEndian(bytes));
    return new Payload(Kind.ARRAY, dtype, bytes);
  }

  private static <A> A filled(A array, Consumer<A> fill) {
    fill.accept(array);
    return array;
  }

  private static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
