package io.nuvec.distributed;

/** The type of a buffer's elements. All are little-endian. */
public enum DType {
  /** One byte: 0 is false and 1 is true. */
  BOOL(1),
  /** A signed 8-bit integer. */
  INT8(1),
  /** An unsigned 8-bit integer. */
  UINT8(1),
  /** A signed 16-bit integer. */
  INT16(2),
  /** An unsigned 16-bit integer. */
  UINT16(2),
  /** A signed 32-bit integer. */
  INT32(4),
  /** An unsigned 32-bit integer. */
  UINT32(4),
  /** A signed 64-bit integer. */
  INT64(8),
  /** An unsigned 64-bit integer. */
  UINT64(8),
  /** IEEE 754 half precision. Added in float32, and rounded to nearest even. */
  FLOAT16(2),
  /** The upper half of a float32. Added and rounded as {@link #FLOAT16} is. */
  BFLOAT16(2),
  /** A {@code float}. */
  FLOAT32(4),
  /** A {@code double}. */
  FLOAT64(8),
  /** Two {@code float}s: the real part, then the imaginary. */
  COMPLEX64(8);

  private final int byteSize;

  DType(int byteSize) {
    this.byteSize = byteSize;
  }

  /** The size of one element in bytes. */
  public int byteSize() {
    return byteSize;
  }

  /** Whether elements can hold fractions: the four float types, and complex numbers. */
  public boolean isFloatingPoint() {
    return switch (this) {
      case FLOAT16, BFLOAT16, FLOAT32, FLOAT64, COMPLEX64 -> true;
      default -> false;
    };
  }
}
