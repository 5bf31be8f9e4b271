package io.nuvec.distributed.internal.ring;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Decoder;
import io.nuvec.distributed.internal.control.Encoder;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.SharedFile;
import io.nuvec.distributed.internal.link.Sockets;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.channels.SocketChannel;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Settles with one peer what carries their data: shared memory if both can map one file, and else
 * their sockets. The lower rank offers, the higher answers, and the lower confirms. A rank takes
 * each step with all its peers before the next, so no two wait for each other.
 */
final class LinkChoice implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(LinkChoice.class);

  private final GroupSettings settings;
  private final List<Connection> connections;
  private final Connection first;
  private final boolean offers;
  private final int width;
  private @Nullable SharedFile file;
  private int socketsUsed;

  LinkChoice(RingContext ring, List<Connection> connections) {
    settings = ring.settings();
    this.connections = connections;
    first = connections.get(0);
    offers = ring.layout().rank() < first.peer();
    width = ring.layout().width();
  }

  int peer() {
    return first.peer();
  }

  void offer() throws IOException {
    if (!offers) {
      return;
    }
    // Two ranks dial each other, which between hosts may be over two cables, but on one gains
    // nothing.
    socketsUsed =
        isLocal(first.channel()) ? Math.min(width, connections.size()) : connections.size();
    try {
      file = settings.sharedMemory() ? SharedFile.create(SharedFile.defaultFolder()) : null;
    } catch (IOException e) {
      log.info(
          "No shared memory for the link to rank {} ({}): using TCP", peer(), Sockets.reason(e));
    }
    Encoder offer = new Encoder().u8(socketsUsed).flag(file != null);
    first.send((file == null ? offer : offer.i64(file.id()).i64(file.proof())).toBytes());
  }

  void answer(Rounds rounds) throws IOException {
    if (offers) {
      return;
    }
    Decoder offer = rounds.receive(first);
    socketsUsed = offer.u8();
    if (socketsUsed < 1 || socketsUsed > connections.size()) {
      throw new ProtocolException("rank " + peer() + " wants " + socketsUsed + " connections");
    }
    if (offer.flag() && settings.sharedMemory()) {
      long id = offer.i64();
      long proof = offer.i64();
      try {
        file = SharedFile.join(SharedFile.defaultFolder(), id, proof);
      } catch (IOException e) {
        log.debug("rank {} shares no memory with this one ({})", peer(), e.toString());
      }
    }
    close();
    first.send(new Encoder().flag(file != null).toBytes());
  }

  void confirm(Rounds rounds) throws IOException {
    if (offers) {
      boolean joined = rounds.receive(first).flag();
      close();
      file = joined && file != null && file.isShared() ? file : null;
      first.send(new Encoder().flag(file != null).toBytes());
    }
  }

  /** Turns the connections into links, and closes those that are not needed. */
  List<Link> toLinks(Rounds rounds) throws IOException {
    if (!offers && !rounds.receive(first).flag()) {
      file = null;
    }
    connections.stream().skip(file == null ? socketsUsed : 1).forEach(Connection::close);
    if (file != null) {
      return List.of(file.link(first.channel()));
    }
    boolean encrypt = settings.encryption() != GroupSettings.Encryption.NONE;
    return connections.stream().limit(socketsUsed).map(used -> used.toLink(encrypt)).toList();
  }

  /** Unlinks the file, if there is one. */
  @Override
  public void close() {
    Sockets.closeQuietly(file);
  }

  private static boolean isLocal(SocketChannel channel) throws IOException {
    return channel.getLocalAddress() instanceof InetSocketAddress here
        && channel.getRemoteAddress() instanceof InetSocketAddress there
        && here.getAddress().equals(there.getAddress());
  }
}
