package io.nuvec.distributed.internal.net;

import java.io.IOException;

/**
 * The four bytes before a frame: its length as a little-endian 16-bit number, then that number's
 * complement. Without the second half, a damaged length would leave the reader waiting for bytes
 * that never come.
 */
public final class FrameLength {
  public static final int BYTES = 4;
  public static final int MAX = 0xFFFF;

  private FrameLength() {}

  public static int encode(int length) {
    return length | (~length << 16);
  }

  public static int decode(int prefix) throws IOException {
    int length = prefix & MAX;
    if (encode(length) != prefix) {
      throw new IOException("the length of a record was altered on the way");
    }
    return length;
  }
}
