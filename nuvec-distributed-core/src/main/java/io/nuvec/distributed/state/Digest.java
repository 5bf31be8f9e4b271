package io.nuvec.distributed.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;
import java.util.zip.CRC32C;

/** Counts bytes, and takes their CRC-32C, which is quick enough to keep up with a broadcast. */
final class Digest extends OutputStream {

  private final CRC32C crc32c = new CRC32C();
  private long bytes;

  static long of(String text) {
    Digest digest = new Digest();
    byte[] encoded = text.getBytes(UTF_8);
    digest.write(encoded, 0, encoded.length);
    return digest.value();
  }

  @Override
  public void write(int value) {

    crc32c.update(value);
    bytes++;
  }

  @Override
  public void write(byte[] data, int offset, int length) {

    crc32c.update(data, offset, length);
    bytes += length;
  }

  long value() {
    return crc32c.getValue();
  }

  long bytes() {
    return bytes;
  }
}
