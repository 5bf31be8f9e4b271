package io.nuvec.distributed.state;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.TypedBuffer;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ReadOnlyBufferException;

/** A part that is a buffer of the application's. */
record BufferPart(String name, TypedBuffer buffer) implements Part {
  /** Small enough to stay in the nearest cache. */
  private static final int BLOCK_BYTES = 32 * 1024;

  BufferPart requireWritable() {
    TypedBuffer first = buffer.slice(0, Math.min(1, buffer.count()));
    try {
      first.copyFrom(first);
      return this;
    } catch (ReadOnlyBufferException e) {
      throw new IllegalArgumentException(
          "part '%s' is read-only. Give a buffer that can be overwritten.".formatted(name), e);
    }
  }

  long bytes() {
    return buffer.count() * dtype().byteSize();
  }

  /** At most {@code most} bytes from {@code offset}. Both are whole numbers of elements. */
  BufferPart piece(long offset, int most) {
    int width = dtype().byteSize();
    return new BufferPart(
        name, buffer.slice(offset / width, Math.min(most, bytes() - offset) / width));
  }

  @Override
  public DType dtype() {
    return buffer.dtype();
  }

  @Override
  public String shape() {
    return buffer.toString();
  }

  @Override
  public boolean accepts(DType dtype, long count) {
    return dtype == dtype() && count == buffer.count();
  }

  @Override
  public void save(OutputStream out) {
    byte[] block = newBlock();
    TypedBuffer view = viewOf(block);
    try {
      for (long at = 0; at < buffer.count(); at += view.count()) {
        long count = Math.min(view.count(), buffer.count() - at);
        buffer.slice(at, count).copyTo(view.slice(0, count));
        out.write(block, 0, (int) count * dtype().byteSize());
      }
    } catch (IOException e) {
      throw failure("saved", e);
    }
  }

  @Override
  public void load(InputStream in) {
    byte[] block = newBlock();
    TypedBuffer view = viewOf(block);
    DataInputStream data = new DataInputStream(in);
    try {
      for (long at = 0; at < buffer.count(); at += view.count()) {
        long count = Math.min(view.count(), buffer.count() - at);
        data.readFully(block, 0, (int) count * dtype().byteSize());
        buffer.slice(at, count).copyFrom(view.slice(0, count));
      }
    } catch (IOException e) {
      throw failure("loaded", e);
    }
  }

  @Override
  public long probe() {
    return piece(0, BLOCK_BYTES).digest().value();
  }

  @Override
  public Snapshot newSnapshot() {
    TypedBuffer content = TypedBuffer.allocate(dtype(), buffer.count());
    return new Snapshot(
        new BufferPart(name, content),
        () -> {
          content.copyFrom(buffer);
          return bytes();
        });
  }

  private byte[] newBlock() {
    return new byte[(int) Math.min(BLOCK_BYTES, bytes())];
  }

  private TypedBuffer viewOf(byte[] block) {
    return TypedBuffer.wrap(ByteBuffer.wrap(block).order(ByteOrder.LITTLE_ENDIAN), dtype());
  }
}
