package io.nuvec.distributed.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;

/** Builds a message from little-endian numbers and length-prefixed strings. No number wraps. */
public final class Encoder {
  /** In place of a length of two bytes: one of four follows. */
  static final int WIDE_LENGTH = 0xFFFF;

  private static final int LONGEST_TEXT = 4000;

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  public Encoder u8(int value) {
    return unsigned(value, 1);
  }

  public Encoder u16(int value) {
    return unsigned(value, 2);
  }

  public Encoder i64(long value) {
    return number(value, 8);
  }

  public Encoder flag(boolean value) {
    return u8(value ? 1 : 0);
  }

  @SuppressWarnings("EnumOrdinal") // The wire format fixes the order of every enum sent.
  public Encoder choice(Enum<?> value) {
    return u8(value.ordinal());
  }

  public Encoder bytes(byte[] value) {
    if (value.length < WIDE_LENGTH) {
      u16(value.length);
    } else {
      u16(WIDE_LENGTH).number(value.length, 4);
    }
    bytes.writeBytes(value);
    return this;
  }

  /** Cuts the text to 4,000 characters. */
  public Encoder text(String value) {
    return bytes(value.substring(0, Math.min(value.length(), LONGEST_TEXT)).getBytes(UTF_8));
  }

  public byte[] toBytes() {
    return bytes.toByteArray();
  }

  private Encoder unsigned(long value, int width) {
    long most = (1L << (Byte.SIZE * width)) - 1;
    if (value < 0 || value > most) {
      throw new IllegalArgumentException(
          "a field of a message holds 0 to " + most + ", not " + value);
    }
    return number(value, width);
  }

  private Encoder number(long value, int width) {
    for (int i = 0; i < width; i++) {
      bytes.write((int) (value >>> (8 * i)));
    }
    return this;
  }
}
