package io.nuvec.distributed.internal.rdma;

import com.sun.jna.Native;
import java.nio.ByteBuffer;

/**
 * Calls a C function {@code int f(word, word, word)} through its address, for one thread at a time.
 *
 * <p>It hands JNA's libffi a prepared frame. {@code Function.invoke} would box and inspect each
 * argument on every call, and direct mapping binds one address per class, not one per device.
 */
final class PointerCall {
  private static final int ARGUMENTS = 3;
  private static final int POINTERS = 0;
  private static final int VALUES = ARGUMENTS * Long.BYTES;
  private static final int RESULT = 2 * ARGUMENTS * Long.BYTES;

  // libffi: struct ffi_type { size_t size; short alignment; short type; ffi_type **elements; }
  private static final int FFI_TYPE_BYTES = 24;
  private static final short FFI_TYPE_SINT32 = 10;
  private static final short FFI_TYPE_UINT64 = 11;
  private static final int DEFAULT_ABI = 0;

  private static final NativeBlock TYPES = new NativeBlock(2 * FFI_TYPE_BYTES + VALUES);
  private static final long SIGNATURE = prepareSignature();

  private final NativeBlock frame = new NativeBlock(RESULT + Long.BYTES);
  private final long function;

  PointerCall(long function) {
    this.function = function;
    for (int at = 0; at < VALUES; at += Long.BYTES) {
      frame.bytes.putLong(POINTERS + at, frame.address + VALUES + at);
    }
  }

  int call(long first, long second, long third) {
    ByteBuffer bytes = frame.bytes;
    bytes.putLong(VALUES, first);
    bytes.putLong(VALUES + Long.BYTES, second);
    bytes.putLong(VALUES + 2 * Long.BYTES, third);
    Native.ffi_call(SIGNATURE, function, frame.address + RESULT, frame.address + POINTERS);
    return (int) bytes.getLong(RESULT);
  }

  private static long prepareSignature() {
    long result = describe(0, Integer.BYTES, FFI_TYPE_SINT32);
    long word = describe(FFI_TYPE_BYTES, Long.BYTES, FFI_TYPE_UINT64);
    int list = 2 * FFI_TYPE_BYTES;
    for (int i = 0; i < ARGUMENTS; i++) {
      TYPES.bytes.putLong(list + i * Long.BYTES, word);
    }
    return Native.ffi_prep_cif(DEFAULT_ABI, ARGUMENTS, result, TYPES.address + list);
  }

  private static long describe(int at, int size, short type) {
    TYPES.bytes.putLong(at, size).putShort(at + 8, (short) size).putShort(at + 10, type);
    return TYPES.address + at;
  }
}
