package io.nuvec.distributed.wire;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.StringJoiner;

/** Walks through a frame, and writes down its fields: in hex, or by name where they vary. */
public final class Fields {
  private final byte[] frame;
  private final ByteBuffer rest;
  private final StringJoiner shown = new StringJoiner(" ");

  Fields(byte[] frame) {
    this.frame = frame;
    rest = ByteBuffer.wrap(frame).order(LITTLE_ENDIAN);
  }

  /** A number of this many bytes. */
  public long fixed(int bytes) {
    int start = rest.position();
    long value = number(bytes);
    shown.add(HexFormat.of().formatHex(frame, start, start + bytes));
    return value;
  }

  /** A number that differs from run to run. */
  public long varying(String name, int bytes) {
    shown.add("<" + name + ":" + bytes + ">");
    return number(bytes);
  }

  /** A random id, which shows only whether it is zero. */
  public long random(String name) {
    return rest.getLong(rest.position()) == 0 ? fixed(8) : varying(name, 8);
  }

  /** A text whose words are part of the format. */
  public void fixedText() {
    shown.add('"' + new String(counted(), UTF_8) + '"');
  }

  /** A text for people, which may be worded anew. */
  public void prose() {
    counted();
    shown.add("<text>");
  }

  public void randomBytes(String name) {
    shown.add("<" + name + ":2+" + counted().length + ">");
  }

  /** The fields so far, and then in hex whatever follows them. */
  @Override
  public String toString() {
    String unread = HexFormat.of().formatHex(frame, rest.position(), frame.length);
    return (shown + " " + unread).strip();
  }

  private byte[] counted() {
    byte[] bytes = new byte[rest.getChar()];
    rest.get(bytes);
    return bytes;
  }

  private long number(int bytes) {
    long value = 0;
    for (int i = 0; i < bytes; i++) {
      value |= (rest.get() & 0xffL) << (8 * i);
    }
    return value;
  }
}
