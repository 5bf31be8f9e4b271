package io.nuvec.distributed.internal.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An accepted connection, until it has greeted, has been refused, or is taken for MLX's. It never
 * blocks.
 */
final class Arrival {
  private static final int UNGREETED_BYTES_KEPT = 256;
  private static final Pattern HTTP = Pattern.compile("[A-Z]{3,7} \\S+ HTTP/[12]\\.");

  final Connection connection;

  /** Which of the acceptor's addresses it came to. */
  final int address;

  /** A dialler that is going to greet has done so by then. */
  final Deadline greetingDue = Deadline.after(Duration.ofMillis(500));

  final Deadline deadline = Deadline.after(Dialer.HANDSHAKE_LIMIT);

  final Screening screening;

  private final Identity self;
  private final ByteBuffer opening = ByteBuffer.allocate(UNGREETED_BYTES_KEPT);
  private Stage stage = Stage.SILENT;
  private byte[] theirGreeting = {};
  private byte[] prologue = {};
  private @Nullable NoiseHandshake handshake;
  private boolean ended;

  Arrival(SocketChannel channel, int address, Identity self, Runnable onScreened) {
    connection = new Connection(channel);
    screening = new Screening(self.listedHosts(), connection.remoteAddress(), onScreened);
    this.address = address;
    this.self = self;
    opening.limit(Greeting.MAGIC_BYTES);
  }

  Stage stage() {
    return stage;
  }

  /** An MLX rank never greets. */
  boolean hasNotGreeted() {
    return stage == Stage.SILENT || stage == Stage.FOREIGN;
  }

  /**
   * Of two that have not greeted, whether this newer one is likelier to be the left neighbour's. An
   * older one that has sent data may be a dead generation's, closed behind that data. An older
   * silent one wins, since the newer may be about to greet.
   */
  boolean supersedes(Arrival older) {
    return ended ? older.ended : older.ended || older.stage == Stage.FOREIGN;
  }

  boolean wantsToRead() {
    return !ended && stage != Stage.SCREENING && (!hasNotGreeted() || opening.hasRemaining());
  }

  /** What has been read from a dialler that has not greeted. */
  byte[] opening() {
    byte[] bytes = new byte[opening.position()];
    opening.get(0, bytes);
    return bytes;
  }

  /**
   * Goes as far as the bytes that have arrived allow, and throws if the connection is of no use.
   */
  void advance() throws IOException, Refusal {
    if (hasNotGreeted()) {
      readOpening();
    }
    while (!hasNotGreeted() && stage != Stage.READY && stage != Stage.UNLISTED) {
      if (!(stage == Stage.SCREENING ? answer() : receive())) {
        return;
      }
    }
  }

  /** False if the next message has yet to arrive. */
  private boolean receive() throws IOException, Refusal {
    Decoder message = connection.poll();
    if (message == null) {
      return false;
    } else if (stage == Stage.GREETING) {
      connection.greeted(Greeting.decode(message));
      theirGreeting = message.message();
      stage = Stage.SCREENING;
    } else if (stage == Stage.HANDSHAKE) {
      authenticate(Objects.requireNonNull(handshake), message.message());
    } else {
      checkProof(message.message());
    }
    return true;
  }

  private void readOpening() throws IOException {
    read();
    if (stage == Stage.SILENT) {
      int count = opening.position();
      byte[] magic = new byte[count];
      Greeting.magic().get(magic);
      if (!Arrays.equals(opening(), magic)) {
        stage = Stage.FOREIGN;
        opening.limit(opening.capacity());
        read();
      } else if (!opening.hasRemaining()) {
        stage = Stage.GREETING;
      }
    }
    if (stage == Stage.FOREIGN && HTTP.matcher(new String(opening(), ISO_8859_1)).lookingAt()) {
      throw new IOException("an HTTP client");
    }
  }

  /** An MLX rank may send all it has and exit before this rank has formed: its bytes are kept. */
  private void read() throws IOException {
    try {
      connection.fill(opening);
    } catch (IOException e) {
      ended = true;
      if (opening.position() == 0) {
        throw e;
      }
    }
  }

  /**
   * Answers even a greeting that it refuses, so that the dialler can tell its user why. False while
   * the list of hosts has no verdict.
   */
  private boolean answer() throws IOException, Refusal {
    Greeting theirs = connection.greeting();
    screening.ask(theirs.from());
    Unlisted unlisted = screening.refusal();
    if (unlisted != null) {
      connection.sendGreeting(self.refuse(theirs, unlisted).encode());
      stage = Stage.UNLISTED;
    } else if (screening.hasPassed()) {
      Greeting own = self.answer(theirs, ThisHost.idFor(connection));
      byte[] answer = own.encode();
      connection.sendGreeting(answer);
      self.check(theirs);
      prologue = Identity.prologue(theirGreeting, answer);
      handshake = self.handshake(false, own, theirs, prologue);
      stage = handshake != null ? Stage.HANDSHAKE : self.isElastic() ? Stage.PROVING : Stage.READY;
    }
    return stage != Stage.SCREENING;
  }

  private void authenticate(NoiseHandshake noise, byte[] message) throws IOException, Refusal {
    try {
      noise.read(message);
    } catch (IOException e) {
      connection.send(new byte[0]);
      self.failHandshake(connection.greeting(), e);
    }
    connection.send(noise.write(new byte[0]));
    connection.secure(noise.split());
    stage = Stage.PROVING;
  }

  /** In a group of fixed size it is proof enough that the message could be decrypted. */
  private void checkProof(byte[] message) throws IOException, Refusal {
    if (self.isElastic()) {
      SecretProof proof = new SecretProof(handshake == null ? prologue : handshake.hash());
      Secret secret = proof.find(self.acceptedSecrets(), message);
      connection.send(secret == null ? new byte[0] : proof.ofAcceptor(secret));
      if (secret == null) {
        throw Identity.wrongSecret();
      }
      connection.proved(secret);
    }
    stage = Stage.READY;
  }

  enum Stage {
    /** Nothing has come but, at most, the start of our opening bytes. */
    SILENT,
    /** It sent something else. */
    FOREIGN,
    GREETING,
    /** It has greeted, and waits for the verdict on its address. */
    SCREENING,
    HANDSHAKE,
    /** Until its first message after the handshake. */
    PROVING,
    READY,
    /** It has been told that its address is not admitted. */
    UNLISTED
  }
}
