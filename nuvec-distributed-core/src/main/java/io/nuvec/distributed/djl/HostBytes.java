package io.nuvec.distributed.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.index.NDIndex;
import ai.djl.training.GradientCollector;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.TypedBuffer;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Supplier;
import java.util.zip.CRC32;

/**
 * An array's elements where a collective can write them: the array's own memory if the engine lends
 * it, and else a copy. Use it within an {@code NDScope}, which frees the arrays that it makes.
 */
final class HostBytes {
  private static final int BLOCK_BYTES = 32 * 1024;

  private final NDArray array;
  private final ByteBuffer bytes;
  private final boolean copied;

  private HostBytes(NDArray array, ByteBuffer bytes, boolean copied) {
    this.array = array;
    this.bytes = bytes;
    this.copied = copied;
  }

  /** For a call that only reads. */
  static TypedBuffer read(NDArray parameter) {
    return TypedBuffer.wrap(bytesOf(parameter.stopGradient()), DType.UINT8);
  }

  static long checksumOf(NDArray parameter) {
    CRC32 checksum = new CRC32();
    checksum.update(bytesOf(parameter.stopGradient()));
    return checksum.getValue();
  }

  /** Writes the array's elements. It needs no scope. */
  static void save(NDArray array, OutputStream out) throws IOException {
    try (NDScope scope = new NDScope()) {
      ByteBuffer bytes = bytesOf(array.stopGradient());
      byte[] block = new byte[Math.min(BLOCK_BYTES, bytes.remaining())];
      while (bytes.hasRemaining()) {
        int length = Math.min(block.length, bytes.remaining());
        bytes.get(block, 0, length);
        out.write(block, 0, length);
      }
    }
  }

  /** Overwrites the array's elements with those that {@link #save} wrote. It needs no scope. */
  static void load(NDArray array, InputStream in) throws IOException {
    try (NDScope scope = new NDScope()) {
      HostBytes values = ofValues(array);
      ByteBuffer bytes = values.bytes.duplicate();
      DataInputStream data = new DataInputStream(in);
      byte[] block = new byte[Math.min(BLOCK_BYTES, bytes.remaining())];
      while (bytes.hasRemaining()) {
        int length = Math.min(block.length, bytes.remaining());
        data.readFully(block, 0, length);
        bytes.put(block, 0, length);
      }
      values.writeBack();
    }
  }

  /** A copy of a small array's elements on the heap. It needs no scope. */
  static TypedBuffer copyOut(NDArray array) {
    try (NDArray values = array.stopGradient()) {
      return TypedBuffer.wrap(values.toByteBuffer().order(ByteOrder.LITTLE_ENDIAN), typeOf(array));
    }
  }

  /** Undoes {@link #copyOut}. It needs no scope. */
  static void copyIn(NDArray array, TypedBuffer copy) {
    try (NDScope scope = new NDScope()) {
      HostBytes values = ofValues(array);
      values.asFloats().copyFrom(copy);
      values.writeBack();
    }
  }

  static HostBytes ofValues(NDArray parameter) {
    return inPlaceIfPossible(parameter::stopGradient);
  }

  /** For a call whose failure must leave the parameter as it was. */
  static HostBytes copyOfValues(NDArray parameter) {
    NDArray values = parameter.stopGradient();
    return new HostBytes(values, bytesOf(values.duplicate()), /* copied= */ true);
  }

  static HostBytes ofGradient(NDArray parameter) {
    HostBytes gradient = inPlaceIfPossible(parameter::getGradient);
    if (!gradient.copied || !gradient.isZero()) {
      return gradient;
    }
    // Until a backward pass has reached a parameter, PyTorch hands out zeros that belong to
    // nothing. A pass that adds zero makes a gradient that the optimizer will see.
    try (GradientCollector collector = parameter.getManager().getEngine().newGradientCollector()) {
      collector.backward(parameter.sum().mul(0));
    }
    return inPlaceIfPossible(parameter::getGradient);
  }

  static void clearGradient(NDArray parameter) {
    parameter.getGradient().set(new NDIndex("..."), 0);
  }

  TypedBuffer asBytes() {
    return TypedBuffer.wrap(bytes, DType.UINT8);
  }

  TypedBuffer asFloats() {
    return TypedBuffer.wrap(bytes, typeOf(array));
  }

  void writeBack() {
    if (copied) {
      // Not set(Buffer), which leaves the array pointing at memory that it does not own.
      array.set(
          new NDIndex("..."),
          array.getManager().create(bytes, array.getShape(), array.getDataType()));
    }
  }

  /**
   * DJL does not say whether it lent or copied, so this sees if a change shows in a second view.
   */
  private static HostBytes inPlaceIfPossible(Supplier<NDArray> source) {
    NDArray array = source.get();
    ByteBuffer bytes = bytesOf(array);
    ByteBuffer second = bytesOf(source.get());
    byte first = bytes.get(0);
    bytes.put(0, (byte) (first ^ 1));
    boolean copied = second.get(0) == first;
    bytes.put(0, first);
    return new HostBytes(array, bytes, copied);
  }

  /** The floating-point types have the same names in both libraries. */
  private static DType typeOf(NDArray array) {
    return DType.valueOf(array.getDataType().name());
  }

  private static ByteBuffer bytesOf(NDArray array) {
    return array.toByteBuffer(/* tryDirect= */ true).order(ByteOrder.LITTLE_ENDIAN);
  }

  private boolean isZero() {
    for (int i = 0; i < bytes.limit(); i++) {
      if (bytes.get(i) != 0) {
        return false;
      }
    }
    return true;
  }
}
