package io.nuvec.distributed.internal.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.link.EncryptedLink;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.TcpLink;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.support.Door;
import io.nuvec.distributed.support.Fuzz;
import io.nuvec.distributed.support.Proxy;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

/** Damaged bytes give an error: never a hang, a large allocation or altered data. */
class WirePropertiesTest {
  private static final byte[] KEY = new byte[32];
  private static final List<byte[]> MESSAGES =
      List.of("first".getBytes(UTF_8), "the second".getBytes(UTF_8), new byte[300]);

  @Property(tries = 500, seed = "1")
  void greetings(@ForAll long seed) throws Exception {
    RingLayout layout = new RingLayout(0, Collections.nCopies(2, List.of(new HostPort("::", 0))));
    Identity self = new Identity(Rings.tcp().settings(), layout, "ring", Map.of());
    Greeting ours = self.greet(1, Door.JOIN, 1);
    byte[] valid =
        new Greeting(WireVersion.CURRENT, 1, 0, Door.JOIN, ours.timeout(), ours.terms(), 1, null)
            .encode();
    self.check(Greeting.decode(new Decoder(valid)));

    Fuzz.assertHarmless(
        () -> {
          try {
            self.check(Greeting.decode(new Decoder(Fuzz.mutate(valid, seed))));
          } catch (Refusal refusal) {
            assertThat(refusal.why()).doesNotContainPattern("\\p{Cc}");
          }
        });
  }

  @Property(tries = 200, seed = "2")
  void frames(@ForAll long seed) throws Exception {
    try (Connection connection = receiving(Fuzz.mutate(wideFrames(), seed))) {
      connection.greeted(
          new Greeting(WireVersion.CURRENT, 1, 0, Door.JOIN, Trial.SOON, Map.of(), 1, null));
      connection.admit();
      Fuzz.assertHarmless(
          () -> {
            while (!Thread.interrupted()) {
              connection.poll();
            }
          });
    }
  }

  @Property(tries = 200, seed = "3")
  void encryptedRecords(@ForAll long seed) throws Exception {
    Connection connection = receiving(Fuzz.mutate(records(new CipherState(KEY)::seal), seed));
    connection.secure(new Ciphers(new CipherState(KEY), new CipherState(KEY)));
    Link link = new EncryptedLink(TcpLink.watched(connection.channel()), connection.ciphers());
    byte[] delivered = new byte[1024];
    Memory target = Memory.wrap(ByteBuffer.wrap(delivered));
    AtomicInteger count = new AtomicInteger();
    try {
      Fuzz.assertHarmless(
          () -> {
            while (!Thread.interrupted()) {
              count.addAndGet((int) link.read(target, count.get(), 512));
            }
          });
    } finally {
      link.close();
    }

    ByteArrayOutputStream sent = new ByteArrayOutputStream();
    MESSAGES.forEach(sent::writeBytes);
    assertThat(count.get()).isIn(0, 5, 15, 315);
    assertThat(Arrays.copyOf(delivered, count.get()))
        .isEqualTo(Arrays.copyOf(sent.toByteArray(), count.get()));
  }

  @Property(tries = 1000, seed = "4")
  void anyCallHeaderCanBeDescribed(
      @ForAll long number,
      @ForAll long count,
      @ForAll int detail,
      @ForAll @IntRange(max = 15) int operation,
      @ForAll @IntRange(max = 15) int type,
      @ForAll @IntRange(max = 3) int reduction) {
    long shape = operation | (type << 8) | (reduction << 16) | ((long) detail << 32);
    assertThat(new Call(number, count, shape).numbered()).hasSizeBetween(9, 200);
  }

  private static byte[] wideFrames() {
    ByteArrayOutputStream stream = new ByteArrayOutputStream();
    MESSAGES.forEach(message -> stream.writeBytes(Proxy.frame(message)));
    return stream.toByteArray();
  }

  private static byte[] records(UnaryOperator<byte[]> sealing) {
    ByteBuffer stream = ByteBuffer.allocate(1024).order(ByteOrder.LITTLE_ENDIAN);
    for (byte[] message : MESSAGES) {
      byte[] body = sealing.apply(message);
      stream.putInt(FrameLength.encode(body.length)).put(body);
    }
    return Arrays.copyOf(stream.array(), stream.position());
  }

  /** A connection whose peer has sent these bytes and closed. */
  private static Connection receiving(byte[] bytes) throws IOException {
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      try (SocketChannel peer = SocketChannel.open(server.getLocalAddress())) {
        peer.write(ByteBuffer.wrap(bytes));
      }
      SocketChannel channel = server.accept();
      Sockets.configure(channel);
      return new Connection(channel);
    }
  }
}
