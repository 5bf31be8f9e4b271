package io.nuvec.distributed.state;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Reads a range of a file, and leaves the file open. */
final class FileRange extends InputStream {
  /** The JDK reads through direct memory of the read's size, and keeps that. */
  private static final int MOST_AT_ONCE = 256 * 1024;

  private final FileChannel file;
  private final long end;
  private long position;

  private FileRange(FileChannel file, long start, long end) {
    this.file = file;
    this.end = end;
    position = start;
  }

  static InputStream open(FileChannel file, long start, long end) {
    return new BufferedInputStream(new FileRange(file, start, end));
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] data, int offset, int length) throws IOException {
    if (position == end) {
      return -1;
    }
    int most = Math.min(Math.min(length, MOST_AT_ONCE), available());
    int read = file.read(ByteBuffer.wrap(data, offset, most), position);
    if (read < 0) {
      throw new EOFException("the file ends " + (end - position) + " bytes early");
    }
    position += read;
    return read;
  }

  @Override
  public int available() {
    return (int) Math.min(Integer.MAX_VALUE, end - position);
  }
}
