package io.nuvec.distributed.internal.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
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

  final Deadline deadline = Deadline.after(Dialer.HANDSHAKE_LIMIT);

  private final Identity self;
  private final ByteBuffer opening = ByteBuffer.allocate(UNGREETED_BYTES_KEPT);
  private Stage stage = Stage.SILENT;
  private @Nullable NoiseHandshake handshake;
  private boolean ended;

  Arrival(SocketChannel channel, int address, Identity self) {
    connection = new Connection(channel);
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
    return !ended && (!hasNotGreeted() || opening.hasRemaining());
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
    while (!hasNotGreeted() && stage != Stage.READY) {
      Decoder message = connection.poll();
      if (message == null) {
        return;
      } else if (stage == Stage.GREETING) {
        answer(message);
      } else if (handshake != null) {
        authenticate(handshake, message.message());
      } else {
        stage = Stage.READY;
      }
    }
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

  /** Answers even a greeting that it refuses, so that the dialler can tell its user why. */
  private void answer(Decoder message) throws IOException, Refusal {
    Greeting theirs = Greeting.decode(message);
    byte[] answer = self.answer(theirs).encode();
    connection.sendGreeting(answer);
    connection.greeted(theirs);
    self.check(theirs);
    handshake = self.hasKey() ? self.handshake(false, message.message(), answer) : null;
    stage = self.hasKey() ? Stage.PROVING : Stage.READY;
  }

  private void authenticate(NoiseHandshake noise, byte[] message) throws IOException, Refusal {
    try {
      noise.read(message);
    } catch (IOException e) {
      connection.send(new byte[0]);
      throw self.wrongKey(connection.greeting());
    }
    connection.send(noise.write(new byte[0]));
    connection.secure(noise.split());
    handshake = null;
  }

  enum Stage {
    /** Nothing has come but, at most, the start of our opening bytes. */
    SILENT,
    /** It sent something else. */
    FOREIGN,
    GREETING,
    /** In the handshake, until its first encrypted message. */
    PROVING,
    READY
  }
}
