package io.nuvec.distributed.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/** Counts bytes, and sums them up in 64 bits: two CRCs for which processors have instructions. */
final class Digest extends OutputStream {
  private final CRC32 crc32 = new CRC32();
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
    crc32.update(value);
    crc32c.update(value);
    bytes++;
  }

  @Override
  public void write(byte[] data, int offset, int length) {
    crc32.update(data, offset, length);
    crc32c.update(data, offset, length);
    bytes += length;
  }

  long value() {
    return (crc32.getValue() << Integer.SIZE) | crc32c.getValue();
  }

  long bytes() {
    return bytes;
  }
}
