package io.nuvec.distributed.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ProtocolException;
import java.util.Arrays;

/**
 * Reads what an {@link Encoder} wrote. It never allocates more than the message holds, and ignores
 * bytes after the last field, so that a later release can add some.
 */
public final class Decoder {
  private final byte[] message;
  private int position;

  public Decoder(byte[] message) {
    this.message = message;
  }

  /** The whole message, for passing on. */
  public byte[] message() {
    return message;
  }

  public boolean hasMore() {
    return position < message.length;
  }

  public int u8() throws ProtocolException {
    return (int) number(1);
  }

  public int u16() throws ProtocolException {
    return (int) number(2);
  }

  public long i64() throws ProtocolException {
    return number(8);
  }

  public boolean flag() throws ProtocolException {
    return u8() != 0;
  }

  public int rank(int size) throws ProtocolException {
    int rank = u16();
    if (rank >= size) {
      throw new ProtocolException("a message names rank " + rank + " in a group of " + size);
    }
    return rank;
  }

  public <E extends Enum<E>> E choice(Class<E> type) throws ProtocolException {
    E[] values = type.getEnumConstants();
    int index = u8();
    if (index >= values.length) {
      throw new ProtocolException(
          "a message has the unknown " + type.getSimpleName() + " " + index);
    }
    return values[index];
  }

  /** The kind of a message. A later release may add kinds, which read as {@code unknown}. */
  public <E extends Enum<E>> E kindOr(E unknown) throws ProtocolException {
    E[] values = unknown.getDeclaringClass().getEnumConstants();
    int index = u8();
    return index < values.length ? values[index] : unknown;
  }

  public byte[] bytes() throws ProtocolException {
    int length = u16();
    return take(
        length < Encoder.WIDE_LENGTH ? length : (int) Math.min(number(4), Integer.MAX_VALUE));
  }

  public String text() throws ProtocolException {
    return new String(bytes(), UTF_8);
  }

  private byte[] take(int length) throws ProtocolException {
    int start = advance(length);
    return Arrays.copyOfRange(message, start, start + length);
  }

  private long number(int width) throws ProtocolException {
    int start = advance(width);
    long value = 0;
    for (int i = 0; i < width; i++) {
      value |= Byte.toUnsignedLong(message[start + i]) << (8 * i);
    }
    return value;
  }

  private int advance(int count) throws ProtocolException {
    if (count > message.length - position) {
      throw new ProtocolException("a message is cut short");
    }
    position += count;
    return position - count;
  }
}
