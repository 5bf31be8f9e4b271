package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A process that has dialled the coordinator, as the coordinator sees it. */
final class Joiner {
  private final Connection connection;
  private final Duration silenceLimit;
  private Star.@Nullable Join join;
  private Deadline silentAt;
  private boolean challenged;
  private boolean gone;

  Joiner(Connection connection, Duration silenceLimit) {
    this.connection = connection;
    this.silenceLimit = silenceLimit;
    silentAt = Deadline.after(silenceLimit);
  }

  Connection connection() {
    return connection;
  }

  /** Null until it has arrived. */
  Star.@Nullable Join join() {
    return join;
  }

  /** Another process claims this one's rank. This one keeps it if it is heard from again. */
  void challenge() {
    challenged = true;
  }

  boolean isChallenged() {
    return challenged;
  }

  boolean isSilent() {
    return silentAt.hasPassed();
  }

  boolean isGone() {
    return gone;
  }

  void listen() {
    try {
      for (Decoder in = connection.poll(); in != null; in = connection.poll()) {
        if (in.kindOr(StarMessage.UNKNOWN) == StarMessage.JOIN) {
          join = Star.Join.decode(in);
        }
        silentAt = Deadline.after(silenceLimit);
        challenged = false;
      }
    } catch (IOException e) {
      dismiss();
    }
  }

  void tell(byte[] message) {
    try {
      connection.send(message);
    } catch (IOException e) {
      dismiss();
    }
  }

  void dismiss() {
    gone = true;
    connection.close();
  }

  /** The address that it dialled from. */
  @Override
  public String toString() {
    return connection.channel().socket().getInetAddress().getHostAddress();
  }
}
