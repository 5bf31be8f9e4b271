package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.IOException;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * A membership connection. Only its dialler writes: first who it is, then padding, and then a frame
 * for each message.
 */
final class MemberConnection {

  /** More than a jumbo frame holds, so no message passes a path that drops full packets. */
  private static final int PADDING_BYTES = 10_000;

  final Connection socket;
  final boolean dialled;

  /** Null on an accepted connection until the dialler has said who it is. */
  @Nullable Contact peer;

  final long openedAt;

  private boolean paddingArrived;
  private boolean lossReported;

  MemberConnection(Connection socket, @Nullable Contact dialledPeer, long now) {
    this.socket = socket;
    dialled = dialledPeer != null;
    peer = dialledPeer;
    openedAt = now;
  }

  void introduce(Contact self) throws IOException {
    socket.send(MessageFormat.write(new Encoder(), self).toBytes());
    socket.send(new byte[PADDING_BYTES]);
  }

  /** True once, if the dialler has said who it is and its padding has not come in that time. */
  boolean noticesLostPadding(long now, long limit) {
    boolean lost =
        !dialled && peer != null && !paddingArrived && !lossReported && now - openedAt >= limit;
    lossReported |= lost;
    return lost;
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
      if (!paddingArrived) {
        paddingArrived = true;
        continue;
      }
      Message message = MessageFormat.decode(frame);
      if (message != null) {
        return message;
      }
    }
    return null;
  }
}
