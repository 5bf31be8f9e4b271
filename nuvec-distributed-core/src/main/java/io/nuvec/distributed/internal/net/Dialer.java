package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.NoRouteToHostException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.function.Supplier;

/** Makes one outgoing connection. Every method blocks for a bounded time, or until an interrupt. */
public final class Dialer {
  /** For one handshake with a rank that is known to be there, however busy it is. */
  public static final Duration HANDSHAKE_LIMIT = Duration.ofSeconds(10);

  private Dialer() {}

  /**
   * Connects to any address of the host, and says nothing. An exception's message lists the
   * addresses tried, and its type alone says what happened.
   *
   * @throws DistributedConfigurationException for a literal address that this JVM cannot use
   * @throws UnknownHostException if the name does not resolve
   * @throws ConnectException if the host refuses the connection
   * @throws SocketTimeoutException if nothing answers
   * @throws NoRouteToHostException if the network says that the host is not there
   */
  public static SocketChannel connect(HostPort address, Deadline deadline) throws IOException {
    return new Connector(address).next(deadline);
  }

  /**
   * Connects, greets and, with a key, authenticates. If something other than the peer answers at
   * one address of the host, it goes on to the next. It throws what {@link #connect} does, and:
   *
   * @param deadline for the peer's greeting; the handshake then has its own limit
   * @throws DistributedConfigurationException if the peer runs this library, but cannot be in this
   *     group
   * @throws EOFException if the connection was accepted, and then closed or reset
   * @throws ProtocolException if another kind of server answers
   */
  public static Connection greet(
      HostPort address, Identity self, int peer, Purpose purpose, Deadline deadline)
      throws IOException {
    return greet(address, self, peer, purpose, deadline, () -> deadline);
  }

  /** As the other, but {@code answerBy} is asked for a new deadline once the greeting is sent. */
  public static Connection greet(
      HostPort address,
      Identity self,
      int peer,
      Purpose purpose,
      Deadline connectBy,
      Supplier<Deadline> answerBy)
      throws IOException {
    Connector connector = new Connector(address);
    Refusal refusal = null;
    try (Selector selector = Selector.open()) {
      while (true) {
        Connection connection = new Connection(connector.next(connectBy));
        InetAddress reached = connection.channel().socket().getInetAddress();
        try {
          exchangeGreetings(connection, selector, address, self, peer, purpose, answerBy);
          return connection;
        } catch (SocketTimeoutException | ProtocolException | ConnectException e) {
          connector.failed(reached, e);
        } catch (InterruptedIOException e) {
          connection.close();
          throw e;
        } catch (IOException e) {
          // A reset has no type of its own, but nothing else ends a connection this young.
          connector.failed(reached, new EOFException(Sockets.reason(e)));
        } catch (Refusal e) {
          refusal = e;
        } catch (RuntimeException | Error e) {
          connection.close();
          throw e;
        }
        connection.close();
        // Until the selector has dropped its key, the socket stays open.
        selector.selectNow();
      }
    } catch (IOException e) {
      if (refusal != null) {
        throw refusal.toException();
      }
      throw e;
    }
  }

  private static void exchangeGreetings(
      Connection connection,
      Selector selector,
      HostPort address,
      Identity self,
      int peer,
      Purpose purpose,
      Supplier<Deadline> answerBy)
      throws IOException, Refusal {
    connection.channel().register(selector, SelectionKey.OP_READ);
    byte[] greeting = self.greet(peer, purpose).encode();
    connection.sendRaw(Greeting.magic());
    connection.send(greeting);
    Deadline deadline = answerBy.get();
    expectMagic(connection, selector, deadline);
    Decoder answer = receive(connection, selector, deadline);
    connection.greeted(Greeting.decode(answer));
    if (purpose.role() == Purpose.Role.MEMBERSHIP
        && !connection.greeting().purpose().equals(Purpose.answerOf(purpose.session()))) {
      throw new ConnectException("another process has taken its place");
    }
    self.checkAnswer(connection.greeting(), peer, address);
    if (self.hasKey()) {
      authenticate(connection, selector, self, self.handshake(true, greeting, answer.message()));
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
      throws IOException, Refusal {
    connection.send(handshake.write(new byte[0]));
    byte[] reply = receive(connection, selector, Deadline.after(HANDSHAKE_LIMIT)).message();
    try {
      handshake.read(reply);
    } catch (IOException e) {
      throw self.wrongKey(connection.greeting());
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
