package io.nuvec.distributed.internal.net;

import java.io.IOException;

/**
 * The prefix of a frame: its length, and that length's complement. Without the complement, a
 * damaged length would leave the reader waiting for bytes that never come.
 *
 * <p>A wide prefix has 32 bits of each. A greeting and an encrypted record, which are short, have
 * 16.
 */
public final class FrameLength {
  public static final int BYTES = 4;
  public static final int MAX = 0xFFFF;
  public static final int WIDE_BYTES = 8;

  private FrameLength() {}

  public static int encode(int length) {
    return length | (~length << Short.SIZE);
  }

  public static int decode(int prefix) throws IOException {
    int length = prefix & MAX;
    if (encode(length) != prefix) {
      throw altered();
    }
    return length;
  }

  public static long encodeWide(int length) {
    return ((long) length << Integer.SIZE) | Integer.toUnsignedLong(~length);
  }

  public static int decodeWide(long prefix) throws IOException {
    int length = (int) (prefix >>> Integer.SIZE);
    if (length < 0 || encodeWide(length) != prefix) {
      throw altered();
    }
    return length;
  }

  private static IOException altered() {
    return new IOException("the length of a frame was altered on the way");
  }
}
