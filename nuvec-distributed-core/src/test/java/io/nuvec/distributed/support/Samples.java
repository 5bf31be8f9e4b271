package io.nuvec.distributed.support;

import static org.assertj.core.api.Assertions.fail;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.LongUnaryOperator;

/**
 * Test data that depends on rank and index. The values are small whole numbers, so sums over a few
 * ranks are exact in every type and in any order.
 */
public final class Samples {
  private Samples() {}

  /** Where a buffer's elements live. */
  public enum Storage {
    DIRECT,
    /** An array of the type's own kind, entered part of the way in. */
    ARRAY,
    /** A heap byte buffer, starting on an odd byte. */
    ODD_BYTES;

    public TypedBuffer allocate(DType type, int count) {
      return switch (this) {
        case DIRECT -> TypedBuffer.allocate(type, count);
        case ARRAY -> array(type, count + 3).slice(3, count);
        case ODD_BYTES ->
            TypedBuffer.wrap(
                ByteBuffer.allocate(count * type.byteSize() + 1)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .position(1),
                type);
      };
    }

    public TypedBuffer of(DType type, int count, LongUnaryOperator values) {
      TypedBuffer buffer = allocate(type, count);
      for (int i = 0; i < count; i++) {
        buffer.setLong(i, values.applyAsLong(i));
      }
      return buffer;
    }
  }

  /** 0 to 3, or for booleans 0 or 1, with no short period. */
  public static long value(DType type, int rank, long index) {
    long mixed = (index * 0x9E3779B97F4A7C15L) ^ ((rank + 1) * 0xC2B2AE3D27D4EB4FL);
    return (mixed * 0xD6E8FEB86659FD93L) >>> (type == DType.BOOL ? 63 : 62);
  }

  public static long reduced(DType type, ReduceOp op, int size, long index) {
    long result = value(type, 0, index);
    for (int rank = 1; rank < size; rank++) {
      long value = value(type, rank, index);
      result =
          switch (op) {
            case SUM -> type == DType.BOOL ? result | value : result + value;
            case MAX -> Math.max(result, value);
            case MIN -> Math.min(result, value);
          };
    }
    return result;
  }

  public static void assertHolds(TypedBuffer buffer, LongUnaryOperator expected) {
    for (long i = 0; i < buffer.count(); i++) {
      if (buffer.getDouble(i) != (double) expected.applyAsLong(i)) {
        fail(
            "element %d of %s is %s, not %d",
            i, buffer, buffer.getDouble(i), expected.applyAsLong(i));
      }
    }
  }

  private static TypedBuffer array(DType type, int count) {
    return switch (type) {
      case BOOL, INT8, UINT8 -> TypedBuffer.wrap(ByteBuffer.allocate(count), type);
      case INT16, UINT16, FLOAT16, BFLOAT16 -> TypedBuffer.of(new short[count], type);
      case INT32, UINT32 -> TypedBuffer.of(new int[count], type);
      case INT64, UINT64 -> TypedBuffer.of(new long[count], type);
      case FLOAT32 -> TypedBuffer.of(new float[count]);
      case FLOAT64 -> TypedBuffer.of(new double[count]);
      case COMPLEX64 -> TypedBuffer.of(new float[2 * count], type);
    };
  }
}
