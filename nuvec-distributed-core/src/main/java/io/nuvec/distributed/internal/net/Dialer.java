package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Threads;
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
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;

/** Makes one outgoing connection. Every method blocks for a bounded time, or until an interrupt. */
public final class Dialer {
  /** For one handshake with a rank that is known to be there, however busy it is. */
  public static final Duration HANDSHAKE_LIMIT = Duration.ofSeconds(10);

  /** Runs the dials that their caller must not wait for, since a name server can hold one up. */
  public static final ExecutorService POOL = Threads.pool("nuvec-dial");

  private final HostPort address;
  private final Identity self;
  private final int peer;
  private final Purpose purpose;
  private final Selector selector;

  private Dialer(HostPort address, Identity self, int peer, Purpose purpose, Selector selector) {
    this.address = address;
    this.self = self;
    this.peer = peer;
    this.purpose = purpose;
    this.selector = selector;
  }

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
    try (Selector selector = Selector.open()) {
      return new Dialer(address, self, peer, purpose, selector).tryEachAddress(connectBy, answerBy);
    }
  }

  private Connection tryEachAddress(Deadline connectBy, Supplier<Deadline> answerBy)
      throws IOException {
    Connector connector = new Connector(address);
    Refusal refusal = null;
    while (true) {
      Connection connection;
      try {
        connection = new Connection(connector.next(connectBy));
      } catch (IOException noneLeft) {
        if (refusal != null) {
          throw refusal.toException();
        }
        throw noneLeft;
      }
      InetAddress reached = connection.channel().socket().getInetAddress();
      try (Rollback rollback = new Rollback()) {
        rollback.add(connection);
        shakeHands(connection, answerBy);
        return rollback.commit(connection);
      } catch (SocketTimeoutException | ProtocolException | ConnectException e) {
        connector.failed(reached, e);
      } catch (InterruptedIOException e) {
        throw e;
      } catch (IOException e) {
        // A reset has no type of its own, but nothing else ends a connection this young.
        connector.failed(reached, new EOFException(Sockets.reason(e)));
      } catch (Refusal e) {
        refusal = e;
      }
      // Until the selector has dropped its key, the socket stays open.
      selector.selectNow();
    }
  }

  private void shakeHands(Connection connection, Supplier<Deadline> answerBy)
      throws IOException, Refusal {
    connection.channel().register(selector, SelectionKey.OP_READ);
    byte[] greeting = self.greet(peer, purpose).encode();
    connection.sendGreeting(greeting);
    Deadline deadline = answerBy.get();
    expectMagic(connection, deadline);
    Decoder answer = receive(connection, deadline);
    connection.greeted(Greeting.decode(answer));
    if (purpose.role() == Purpose.Role.MEMBERSHIP
        && !connection.greeting().purpose().equals(Purpose.answerOf(purpose.subject()))) {
      throw new ConnectException("another process has taken its place");
    }
    self.checkAnswer(connection.greeting(), peer, address);
    if (self.hasKey()) {
      authenticate(connection, self.handshake(true, greeting, answer.message()));
    }
    connection.admit();
  }

  private void expectMagic(Connection connection, Deadline deadline) throws IOException {
    ByteBuffer magic = ByteBuffer.allocate(Greeting.MAGIC_BYTES);
    while (!connection.fill(magic)) {
      await(deadline);
    }
    if (!magic.flip().equals(Greeting.magic())) {
      throw new ProtocolException("another kind of server answers there");
    }
  }

  private void authenticate(Connection connection, NoiseHandshake handshake)
      throws IOException, Refusal {
    connection.send(handshake.write(new byte[0]));
    byte[] reply = receive(connection, Deadline.after(HANDSHAKE_LIMIT)).message();
    try {
      handshake.read(reply);
    } catch (IOException e) {
      throw self.wrongKey(connection.greeting());
    }
    connection.secure(handshake.split());
    // Only the holder of the ephemeral key can send this, so it shows that no replay got this far.
    connection.send(new byte[0]);
  }

  private Decoder receive(Connection connection, Deadline deadline) throws IOException {
    Decoder message;
    while ((message = connection.poll()) == null) {
      await(deadline);
    }
    return message;
  }

  private void await(Deadline deadline) throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("interrupted");
    }
    if (deadline.hasPassed()) {
      throw new SocketTimeoutException("no answer");
    }
    selector.select(key -> {}, deadline.millisLeftAtLeastOne());
  }
}
