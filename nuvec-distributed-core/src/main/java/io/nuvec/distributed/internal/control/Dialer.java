package io.nuvec.distributed.internal.control;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.link.Sockets;
import io.nuvec.distributed.internal.noise.NoiseHandshake;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;

/** Makes one outgoing connection. Every method blocks for a bounded time, or until an interrupt. */
public final class Dialer {
  /** For one handshake with a rank that is known to be there, however busy it is. */
  public static final Duration HANDSHAKE_LIMIT = Duration.ofSeconds(10);

  private Dialer() {}

  /** Connects and says nothing. The name is resolved each time, since a host may move. */
  public static SocketChannel connect(HostPort address, Deadline deadline) throws IOException {
    InetAddress host;
    try {
      host = InetAddress.getByName(address.host());
    } catch (UnknownHostException e) {
      throw new IOException("the name " + address.host() + " does not resolve", e);
    }
    SocketChannel channel = SocketChannel.open();
    try (Selector selector = Selector.open()) {
      Sockets.configure(channel);
      // The port that the system picks here may be one that a rank is about to bind.
      channel.setOption(StandardSocketOptions.SO_REUSEADDR, true);
      channel.connect(new InetSocketAddress(host, address.port()));
      channel.register(selector, SelectionKey.OP_CONNECT);
      while (!channel.finishConnect()) {
        await(selector, deadline);
      }
      // TCP lets a socket connect to itself if it was given the port that nobody listens on yet.
      if (channel.getLocalAddress().equals(channel.getRemoteAddress())) {
        channel.setOption(StandardSocketOptions.SO_LINGER, 0);
        throw new ConnectException("connection refused");
      }
      return channel;
    } catch (IOException | RuntimeException e) {
      Sockets.closeQuietly(channel);
      throw e;
    }
  }

  /**
   * Connects, greets and, with a key, authenticates.
   *
   * @param deadline for the peer's greeting; the handshake then has its own limit
   * @throws DistributedConfigurationException if the peer is ours, but cannot be in this group
   * @throws SocketTimeoutException if nothing answers
   * @throws ProtocolException if what answers is not ours
   */
  public static Connection greet(
      HostPort address, Identity self, int peer, Purpose purpose, Deadline deadline)
      throws IOException {
    Connection connection = new Connection(connect(address, deadline));
    try (Selector selector = Selector.open()) {
      connection.channel().register(selector, SelectionKey.OP_READ);
      byte[] greeting = self.greet(peer, purpose).encode();
      connection.sendRaw(Greeting.magic());
      connection.send(greeting);
      expectMagic(connection, selector, deadline);
      Decoder answer = receive(connection, selector, deadline);
      connection.greeted(Greeting.decode(answer));
      String objection =
          connection.peer() == peer
              ? self.objectionTo(connection.greeting())
              : ("rank %d looked for rank %d at %s, but found rank %d. Give every process a rank of"
                      + " its own, and all the same list of hosts.")
                  .formatted(self.rank(), peer, address, connection.peer());
      if (objection != null) {
        throw new DistributedConfigurationException(objection);
      }
      if (self.hasKey()) {
        authenticate(connection, selector, self, self.handshake(true, greeting, answer.message()));
      }
      return connection;
    } catch (IOException | RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  private static void expectMagic(Connection connection, Selector selector, Deadline deadline)
      throws IOException {
    ByteBuffer magic = ByteBuffer.allocate(Greeting.magic().capacity());
    while (!connection.fill(magic)) {
      await(selector, deadline);
    }
    if (!magic.flip().equals(Greeting.magic())) {
      throw new ProtocolException("another kind of server answers there");
    }
  }

  private static void authenticate(
      Connection connection, Selector selector, Identity self, NoiseHandshake handshake)
      throws IOException {
    connection.send(handshake.write(new byte[0]));
    byte[] reply = receive(connection, selector, Deadline.after(HANDSHAKE_LIMIT)).message();
    try {
      handshake.read(reply);
    } catch (IOException e) {
      throw new DistributedConfigurationException(self.wrongKey(connection.peer()));
    }
    connection.secure(handshake.split());
    // Only the holder of the ephemeral key can send this, so it shows that no replay got this far.
    connection.send(new byte[0]);
  }

  private static Decoder receive(Connection connection, Selector selector, Deadline deadline)
      throws IOException {
    Decoder message = connection.poll();
    while (message == null) {
      await(selector, deadline);
      message = connection.poll();
    }
    return message;
  }

  private static void await(Selector selector, Deadline deadline) throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("interrupted");
    }
    if (deadline.hasPassed()) {
      throw new SocketTimeoutException("no answer");
    }
    selector.select(key -> {}, deadline.millisLeftAtLeastOne());
  }
}
