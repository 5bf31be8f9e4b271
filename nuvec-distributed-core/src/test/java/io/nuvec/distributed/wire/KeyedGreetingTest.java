package io.nuvec.distributed.wire;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.net.Ciphers;
import io.nuvec.distributed.internal.net.NoiseHandshake;
import io.nuvec.distributed.registry.GroupRegistry;
import io.nuvec.distributed.support.PairOfRanks;
import io.nuvec.distributed.support.Ranks;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A scripted rank proves the key to a real one. A tap could not follow that. */
class KeyedGreetingTest {
  private static final String KEY = "the key of the recorded greeting";
  private static final byte[] STRETCHED_KEY =
      hex("b7d1414928b666768fe879c8d3eee85ca77864b676c852bd7b3f96f4483f066b");

  /** Rank 1 of 2 dials rank 0 to join. */
  private static final byte[] GREETING =
      hex(
          """
          0300030001000000000000000000000000000000ac23fc060000000615006e757665632e6469737472696275
          7465642e6b657903007365740b00746865206261636b656e64040072696e671300746865206e756d62657220
          6f662072616e6b730100321a006e757665632e64697374726962757465642e67726f75702d69640200272725
          0077686174206e757665632e64697374726962757465642e656e637279707420636f766572730300616c6c1e
          00746865206e756d626572206f662061646472657373657320612072616e6b0100311000b5a149e83ecc1917
          6d9dbe3e0e0945e1000000000000000000
          """);

  private static final int AWAITING = 2;

  @AutoClose private final PairOfRanks pair = new PairOfRanks();

  @Test
  void theHandshakeAndTheFramesAfterItAreAsDocumented() throws IOException {
    try (GroupRegistry rankZero = new GroupRegistry(pair.config(0).key(KEY).build())) {
      var unused = Ranks.start(rankZero::init);
      PairOfRanks.soon().until(pair::rankZeroListens);
      try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), pair.port())) {
        socket.setSoTimeout((int) PairOfRanks.PATIENCE.toMillis());
        DataInputStream in = new DataInputStream(socket.getInputStream());

        Ciphers ciphers = greet(in, socket.getOutputStream());

        assertThat(ciphers.receiving().open(Tap.readFrame(in))).startsWith(AWAITING);
      }
    }
  }

  private static Ciphers greet(DataInputStream in, OutputStream out) throws IOException {
    out.write(Tap.MAGIC);
    out.write(Tap.frameGreeting(GREETING));
    assertThat(in.readNBytes(Tap.MAGIC.length)).isEqualTo(Tap.MAGIC);
    byte[] answer = Tap.readGreeting(in);

    ByteBuffer prologue =
        ByteBuffer.allocate(4 + GREETING.length + answer.length).order(LITTLE_ENDIAN);
    prologue.putChar((char) GREETING.length).put(GREETING);
    prologue.putChar((char) answer.length).put(answer);
    NoiseHandshake handshake = new NoiseHandshake(true, STRETCHED_KEY, prologue.array());
    out.write(Tap.frame(handshake.write(new byte[0])));
    assertThat(handshake.read(Tap.readFrame(in))).isEmpty();
    Ciphers ciphers = handshake.split();
    out.write(Tap.frame(ciphers.sending().seal(new byte[0])));
    return ciphers;
  }

  private static byte[] hex(String digits) {
    return HexFormat.of().parseHex(digits.replace("\n", ""));
  }
}
