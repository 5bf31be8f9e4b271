package io.nuvec.distributed.internal.elastic;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.IOException;
import java.net.ProtocolException;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/**
 * A membership connection. Only its dialler writes: first the record's token and who it is, and
 * then a frame for each message.
 */
final class MemberConnection {

  final Connection socket;
  final boolean dialled;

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
    socket.send(MessageFormat.encode(message));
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
      if (dialled) {
        throw new ProtocolException("a message comes from the wrong end");
      }
      Message message = MessageFormat.decode(frame);
      if (message != null) {
        return message;
      }
    }
    return null;
  }
}
