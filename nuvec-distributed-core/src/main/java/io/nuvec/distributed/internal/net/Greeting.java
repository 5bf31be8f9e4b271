package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The first message in each direction. Its layout holds for every wire version, so that any two
 * releases can at least tell each other why they disagree.
 *
 * @param timeout the sender's limit on silence, which sets how often it must hear a heartbeat
 * @param terms the settings that must be the same on all ranks, by name
 */
public record Greeting(
    int version, int from, int to, Purpose purpose, Duration timeout, Map<String, String> terms) {

  /** Long enough that no data of an MLX rank starts with it by chance. */
  private static final byte[] MAGIC = HexFormat.of().parseHex("896e75766563d1570b3a9c64e2f81b47");

  static final int MAGIC_BYTES = MAGIC.length;

  private static final int NONCE_BYTES = 16;

  /** The bytes before the greeting. */
  static ByteBuffer magic() {
    return ByteBuffer.wrap(MAGIC).asReadOnlyBuffer();
  }

  static Greeting decode(Decoder in) throws ProtocolException {
    in.u16();
    int version = in.u16();
    int from = in.u16();
    int to = in.u16();
    Purpose purpose = new Purpose(in.choice(Purpose.Role.class), in.u16(), in.i64());
    Duration timeout = Duration.ofNanos(Math.max(1, in.i64()));
    Map<String, String> terms = new LinkedHashMap<>();
    for (int left = in.u8(); left > 0; left--) {
      terms.put(in.text(), in.text());
    }
    return new Greeting(version, from, to, purpose, timeout, terms);
  }

  /** Ends in fresh random bytes, so that no two handshakes share a prologue. */
  byte[] encode() {
    // Twice, since the layout has room for an oldest and a newest version.
    Encoder out = new Encoder().u16(version).u16(version).u16(from).u16(to);
    out.choice(purpose.role()).u16(purpose.index()).i64(purpose.subject());
    out.i64(timeout.toNanos()).u8(terms.size());
    terms.forEach((name, value) -> out.text(name).text(value));
    return out.bytes(Primitives.randomBytes(NONCE_BYTES)).toBytes();
  }
}
