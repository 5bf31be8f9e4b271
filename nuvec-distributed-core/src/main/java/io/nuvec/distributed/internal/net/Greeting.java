package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.config.UserText;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The first message in each direction. Up to the nonce its layout holds for every wire version, so
 * that any two releases can at least tell each other why they disagree.
 *
 * @param timeout the sender's limit on silence, which sets how often it must hear a heartbeat
 * @param terms the settings that must be the same on all ranks, by name
 * @param host what {@link ThisHost#idFor} gives the sender
 * @param unlisted in an answer that refuses the dialler's address
 */
public record Greeting(
    int version,
    int from,
    int to,
    Purpose purpose,
    Duration timeout,
    Map<String, String> terms,
    long host,
    @Nullable Unlisted unlisted) {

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
    if (version != WireVersion.CURRENT) {
      return new Greeting(version, from, to, purpose, timeout, terms, ThisHost.ELSEWHERE, null);
    }
    in.bytes();
    long host = in.i64();
    Unlisted unlisted = in.flag() ? new Unlisted(UserText.oneLine(in.text()), in.flag()) : null;
    return new Greeting(version, from, to, purpose, timeout, terms, host, unlisted);
  }

  /** The same at both ends of the connection, since it goes by both greetings alone. */
  boolean leavesHost(Greeting other) {
    return host == ThisHost.ELSEWHERE || host != other.host;
  }

  /** Holds fresh random bytes, so that no two connections share a handshake or a proof. */
  byte[] encode() {
    // Twice, since the layout has room for an oldest and a newest version.
    Encoder out = new Encoder().u16(version).u16(version).u16(from).u16(to);
    out.choice(purpose.role()).u16(purpose.index()).i64(purpose.subject());
    out.i64(timeout.toNanos()).u8(terms.size());
    terms.forEach((name, value) -> out.text(name).text(value));
    out.bytes(Primitives.randomBytes(NONCE_BYTES)).i64(host).flag(unlisted != null);
    return (unlisted == null ? out : out.text(unlisted.address()).flag(unlisted.lasting()))
        .toBytes();
  }
}
