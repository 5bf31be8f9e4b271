package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Secret;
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
import java.security.MessageDigest;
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
    return new Connector(address, null).next(deadline);
  }

  /** As the other, from an address that the peer will admit. */
  public static SocketChannel connect(HostPort address, Identity self, Deadline deadline)
      throws IOException {
    return new Connector(address, self.listedHosts()).next(deadline);
  }

  /**
   * Connects, greets and authenticates. If something other than the peer answers at one address of
   * the host, it goes on to the next. It throws what {@link #connect} does, and:
   *
   * @param deadline for the peer's greeting; the handshake then has its own limit
   * @throws DistributedConfigurationException if the peer runs this library, but cannot be in this
   *     group
   * @throws NotYetListedException if the peer does not admit this address, but may later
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
    Connector connector = new Connector(address, self.listedHosts());
    Refusal refusal = null;
    NotYetListedException unlisted = null;
    while (true) {
      Connection connection;
      try {
        connection = new Connection(connector.next(connectBy));
      } catch (IOException noneLeft) {
        if (refusal != null) {
          throw refusal.toException();
        }
        throw unlisted != null ? unlisted : noneLeft;
      }
      InetAddress reached = connection.remoteAddress();
      try (Rollback rollback = new Rollback()) {
        rollback.add(connection);
        shakeHands(connection, answerBy);
        return rollback.commit(connection);
      } catch (SocketTimeoutException | ProtocolException | ConnectException e) {
        connector.failed(reached, e);
      } catch (NotYetListedException e) {
        unlisted = e;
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
    Greeting own = self.greet(peer, purpose, ThisHost.idFor(connection));
    byte[] greeting = own.encode();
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
    byte[] prologue = Identity.prologue(greeting, answer.message());
    NoiseHandshake handshake = self.handshake(true, own, connection.greeting(), prologue);
    if (handshake != null) {
      authenticate(connection, handshake);
    }
    if (self.isElastic()) {
      prove(connection, new SecretProof(handshake == null ? prologue : handshake.hash()));
    } else if (handshake != null) {
      // Only the holder of the ephemeral key can send this, so it shows that no replay got this
      // far.
      connection.send(new byte[0]);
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
      self.failHandshake(connection.greeting(), e);
    }
    connection.secure(handshake.split());
  }

  private void prove(Connection connection, SecretProof proof) throws IOException, Refusal {
    Secret secret = self.secretToProve();
    connection.send(proof.ofDialler(secret));
    byte[] reply = receive(connection, Deadline.after(HANDSHAKE_LIMIT)).message();
    if (!MessageDigest.isEqual(proof.ofAcceptor(secret), reply)) {
      throw Identity.wrongSecret();
    }
    connection.proved(secret);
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
