package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.link.EncryptedLink;
import io.nuvec.distributed.internal.link.FramedLink;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.SharedFile;
import io.nuvec.distributed.internal.link.TcpLink;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Ciphers;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Settles with each peer what carries their data: shared memory if both can map one file, and else
 * their sockets. The lower rank offers a file, the higher answers, and the lower confirms. A rank
 * takes each step with all its peers before the next, so no two wait for each other.
 */
final class LinkChoice implements Closeable {
  private static final Logger log = LoggerFactory.getLogger(LinkChoice.class);

  private final GroupSettings settings;
  private final Roster roster;
  private final Map<Integer, List<Link>> links = new TreeMap<>();

  LinkChoice(GroupSettings settings, Roster roster) {
    this.settings = settings;
    this.roster = roster;
  }

  /** Turns each peer's connections into links, and closes those that are not needed. */
  Map<Integer, List<Link>> settle(
      Map<Integer, List<Connection>> connections, Negotiation negotiation) throws IOException {
    List<Pair> higher = new ArrayList<>();
    List<Pair> lower = new ArrayList<>();
    connections.forEach(
        (peer, all) ->
            (all.get(0).peer() > roster.rank() ? higher : lower).add(new Pair(peer, all)));
    try {
      for (Pair pair : higher) {
        pair.offer();
      }
      for (Pair pair : lower) {
        pair.answer(negotiation.receive(pair.first));
      }
      for (Pair pair : higher) {
        pair.confirm(negotiation.receive(pair.first).flag());
      }
      for (Pair pair : lower) {
        pair.link(negotiation.receive(pair.first).flag());
      }
    } finally {
      higher.forEach(Pair::discardUnusedFile);
      lower.forEach(Pair::discardUnusedFile);
    }
    return links;
  }

  @Override
  public void close() {
    links.values().forEach(made -> made.forEach(Link::close));
  }

  private Link socketLink(Connection connection) {
    Link link = new FramedLink(TcpLink.watched(connection.channel()));
    Ciphers ciphers = connection.ciphers();
    return ciphers == null || settings.encryption() == GroupSettings.Encryption.NONE
        ? link
        : new EncryptedLink(link, ciphers);
  }

  private Path folder() throws IOException {
    return SharedFile.folder(
        settings.key() != null || settings.encryption() == GroupSettings.Encryption.ALL);
  }

  private final class Pair {
    final int peer;
    final List<Connection> connections;
    final Connection first;
    @Nullable SharedFile file;

    Pair(int peer, List<Connection> connections) {
      this.peer = peer;
      this.connections = connections;
      first = connections.get(0);
    }

    void offer() throws IOException {
      try {
        file = settings.sharedMemory() ? SharedFile.create(folder()) : null;
      } catch (ClosedByInterruptException e) {
        throw e;
      } catch (IOException e) {
        log.info(
            "No shared memory for the link to {} ({}): using TCP", peerName(), Sockets.reason(e));
      }
      Encoder offer = new Encoder().flag(file != null);
      first.send((file == null ? offer : offer.i64(file.id()).i64(file.proof())).toBytes());
    }

    void answer(Decoder offer) throws IOException {
      if (offer.flag() && settings.sharedMemory()) {
        long id = offer.i64();
        long proof = offer.i64();
        try {
          file = SharedFile.join(folder(), id, proof);
        } catch (IOException e) {
          log.debug("{} shares no memory with this one ({})", peerName(), e.toString());
        }
      }
      Sockets.closeQuietly(file);
      first.send(new Encoder().flag(file != null).toBytes());
    }

    void confirm(boolean mapped) throws IOException {
      Sockets.closeQuietly(file);
      boolean shared = mapped && file != null && file.isShared();
      first.send(new Encoder().flag(shared).toBytes());
      link(shared);
    }

    void link(boolean shared) throws ProtocolException {
      if (!shared) {
        links.put(peer, connections.stream().map(LinkChoice.this::socketLink).toList());
      } else if (file == null) {
        throw new ProtocolException(peerName() + " confirmed a file that is not shared");
      } else {
        links.put(peer, List.of(file.link(first.channel())));
        connections.stream().skip(1).forEach(Connection::close);
      }
    }

    String peerName() {
      return roster.names().of(first.peer());
    }

    void discardUnusedFile() {
      if (file != null) {
        file.discard();
      }
    }
  }
}
