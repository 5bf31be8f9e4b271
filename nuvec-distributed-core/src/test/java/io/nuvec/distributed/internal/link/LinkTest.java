package io.nuvec.distributed.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.nuvec.distributed.internal.net.CipherState;
import io.nuvec.distributed.internal.net.Ciphers;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.support.Flow;
import io.nuvec.distributed.support.Prerequisites;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Both ends of a link, driven in turn by one thread. */
class LinkTest {
  private static final int MIB = 1 << 20;

  private static final CipherHelper.Cores NEVER_SCHEDULED = task -> true;

  private final Random random = new Random(1);
  @TempDir Path folder;
  private SocketChannel nearSocket;
  private SocketChannel farSocket;
  private Link near;
  private Link far;

  @BeforeEach
  void connect() throws IOException {
    try (ServerSocketChannel server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      nearSocket = SocketChannel.open(server.getLocalAddress());
      farSocket = server.accept();
    }
    Sockets.configure(nearSocket);
    Sockets.configure(farSocket);
  }

  @AfterEach
  void close() {
    near.close();
    far.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "framed", "shm", "tcp+aes-gcm", "framed+aes-gcm"})
  void carriesRunsOfAnyLengthBothWays(String transport) throws IOException {
    link(transport);
    assertCarriesRunsOfAnyLength();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void soDoesAnEncryptedLinkWhetherItsHelperRunsOrNot(boolean runs) throws IOException {
    link("framed");
    encrypt(runs ? CipherHelper.Cores.OTHERS : NEVER_SCHEDULED);
    assertCarriesRunsOfAnyLength();
  }

  @Test
  void theLastTryBeforeASleepLeavesNothingToTheHelper() throws IOException {
    link("tcp");
    encrypt(NEVER_SCHEDULED);
    Flow flow = flow(near, far, 2 * Link.PACKET);
    try (Selector selector = Selector.open()) {
      near.prepareSleep(sleeperOn(selector), /* reading= */ false, /* writing= */ false);
      far.prepareSleep(sleeperOn(selector), /* reading= */ true, /* writing= */ false);

      while (!flow.isDone()) {
        flow.writeAndFlush(MIB);
        if (far.poll() == 0) {
          assertThat(selector.select(key -> {}, 10_000)).isOne();
        } else {
          flow.read(MIB);
        }
      }
    }

    flow.assertIntact();
  }

  @Test
  void recordsThatWereReadAheadComeBeforeTheEndOfTheStream() throws IOException {
    link("tcp");
    encrypt(NEVER_SCHEDULED);
    Flow flow = flow(near, far, Link.PACKET + 1000);
    nearSocket.setOption(StandardSocketOptions.SO_SNDBUF, MIB);
    assertThat(flow.write(MIB)).isEqualTo(Link.PACKET + 1000);
    while (!near.flush()) {
      Thread.onSpinWait();
    }
    nearSocket.shutdownOutput();

    assertThatIOException()
        .isThrownBy(
            () -> {
              while (!Thread.interrupted()) {
                flow.read(MIB);
              }
            });

    flow.assertIntact();
  }

  private void assertCarriesRunsOfAnyLength() throws IOException {
    Flow out = flow(near, far, 8 * MIB);
    Flow back = flow(far, near, 8 * MIB);

    while (!out.isDone() || !back.isDone()) {
      Flow flow = random.nextBoolean() ? out : back;
      int bytes = 1 + random.nextInt(1 << random.nextInt(20));
      (random.nextBoolean() ? near : far)
          .tend(random.nextInt(4) == 0 ? Link.Pulse.KEEP_ALIVE : Link.Pulse.NONE);
      if (random.nextBoolean()) {
        flow.writeAndFlush(bytes);
      } else {
        flow.read(bytes);
      }
    }

    out.assertIntact();
    back.assertIntact();
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 200 * 1024, 2 * MIB})
  void unreadBytesInSharedMemoryDoNotHoldUpTheOtherDirection(int unread) throws IOException {
    link("shm");
    Flow back = flow(far, near, unread);
    Flow out = flow(near, far, 2 * MIB);

    while (!out.isDone()) {
      back.writeAndFlush(unread);
      assertThat(out.writeAndFlush(MIB)).isPositive();
      out.read(MIB);
    }

    out.assertIntact();
  }

  /** Short messages use up the cells, and longer ones the blocks. */
  @ParameterizedTest
  @ValueSource(ints = {8, 1000})
  void aWriterThatFilledTheSharedMemoryIsWokenOnceItIsRead(int bytes) throws IOException {
    link("shm");
    Flow flow = flow(near, far, MIB);
    try (Selector selector = Selector.open()) {
      for (int round = 0; round < 5; round++) {
        assertThat(flow.writeAndFlush(bytes)).isEqualTo(bytes);
        int taken = bytes;
        while (taken > 0) {
          taken = flow.writeAndFlush(bytes);
        }
        near.prepareSleep(sleeperOn(selector), /* reading= */ false, /* writing= */ true);
        assertThat(selector.selectNow(key -> {})).isZero();

        while (far.poll() > 0) {
          flow.read(bytes);
        }

        assertThat(selector.select(key -> {}, 10_000)).isOne();
        near.endSleep();
      }
    }
  }

  private void link(String transport) throws IOException {
    if (transport.equals("shm")) {
      Prerequisites.requireUnix("files that only their owner can open");
      try (SharedFile created = SharedFile.create(folder);
          SharedFile joined = SharedFile.join(folder, created.id(), created.proof())) {
        near = created.link(nearSocket);
        far = joined.link(farSocket);
      }
    } else if (transport.startsWith("framed")) {
      near = new FramedLink(TcpLink.watched(nearSocket));
      far = new FramedLink(TcpLink.watched(farSocket));
    } else {
      near = TcpLink.watched(nearSocket);
      far = TcpLink.watched(farSocket);
    }
    if (transport.endsWith("aes-gcm")) {
      encrypt(task -> false);
    }
  }

  private void encrypt(CipherHelper.Cores cores) {
    near = new EncryptedLink(near, new Ciphers(cipher(1), cipher(2)), cores);
    far = new EncryptedLink(far, new Ciphers(cipher(2), cipher(1)), cores);
  }

  private static CipherState cipher(int seed) {
    byte[] key = new byte[32];
    Arrays.fill(key, (byte) seed);
    return new CipherState(key);
  }

  private static Sleeper sleeperOn(Selector selector) {
    return new Sleeper() {
      @Override
      public void wakeOn(SocketChannel channel, int operations) throws IOException {
        channel.register(selector, operations);
      }

      @Override
      public void wakeToPoll() {
        throw new AssertionError("shared memory has a socket to wake on");
      }
    };
  }

  private Flow flow(Link writer, Link reader, int size) {
    return new Flow(writer, reader, size, ByteBuffer::allocateDirect, random);
  }
}
