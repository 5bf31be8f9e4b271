package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.IOException;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * A membership connection. Only its dialler writes: first who it is, and then a frame for each
 * message.
 */
final class MemberConnection {

  final Connection socket;
  final boolean dialled;

  /** Null on an accepted connection until the dialler has said who it is. */
  @Nullable Contact peer;

  /** When the connection was opened, or the peer was last heard on any connection. */
  long heardAt;

  MemberConnection(Connection socket, @Nullable Contact dialledPeer, long now) {
    this.socket = socket;
    dialled = dialledPeer != null;
    peer = dialledPeer;
    heardAt = now;
  }

  void introduce(Contact self) throws IOException {
    socket.send(MessageFormat.write(new Encoder(), self).toBytes());
  }

  void send(Message message) throws IOException {
    socket.send(MessageFormat.encode(message));
  }

  /** The next message, or null if none has arrived. */
  @Nullable Message poll() throws IOException {
    for (Decoder frame = socket.poll(); frame != null; frame = socket.poll()) {
      if (peer == null) {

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
