package io.nuvec.distributed.internal.elastic;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.security.MessageDigest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A membership connection. Only its dialler writes: first the record's token and who it is, and
 * then messages. A large roster does not fit in a frame, so a message may take several.
 */
final class MemberConnection {
  private static final int PART_BYTES = 60_000;
  private static final int MOST_MESSAGE_BYTES = 4 << 20;

  final Connection socket;
  final boolean dialled;
  private final ByteArrayOutputStream parts = new ByteArrayOutputStream();

  /** Null on an accepted connection until it has shown the token. */
  @Nullable Contact peer;

  /** When the connection was opened, or the peer was last heard on any connection. */
  long heardAt;

  MemberConnection(Connection socket, @Nullable Contact dialledPeer, long now) {
    this.socket = socket;
    dialled = dialledPeer != null;
    peer = dialledPeer;
    heardAt = now;
  }

  void introduce(Contact self, String token) throws IOException {
    socket.send(MessageFormat.write(new Encoder().text(token), self).toBytes());
  }

  void send(Message message) throws IOException {
    byte[] bytes = MessageFormat.encode(message);
    for (int start = 0; start < bytes.length; start += PART_BYTES) {
      int end = Math.min(start + PART_BYTES, bytes.length);
      byte[] part = Arrays.copyOfRange(bytes, start, end);
      socket.send(new Encoder().flag(end < bytes.length).bytes(part).toBytes());
    }
  }

  /** The next message, or null if none has arrived. Throws if the dialler has another token. */
  @Nullable Message poll(String token) throws IOException {
    for (Decoder frame = socket.poll(); frame != null; frame = socket.poll()) {
      if (peer == null) {
        if (!MessageDigest.isEqual(frame.bytes(), token.getBytes(UTF_8))) {
          throw new ProtocolException("the dialler does not know the record's token");
        }
        peer = MessageFormat.readContact(frame);
        continue;
      }
      boolean more = frame.flag();
      parts.writeBytes(frame.bytes());
      if (dialled || parts.size() > MOST_MESSAGE_BYTES) {
        throw new ProtocolException("a message is too long, or comes from the wrong end");
      }
      if (!more) {
        Message message = MessageFormat.decode(new Decoder(parts.toByteArray()));
        parts.reset();
        if (message != null) {
          return message;
        }
      }
    }
    return null;
  }
}
