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
import java.nio.channels.ClosedByInterruptException;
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
  private @Nullable SharedFile file;

  LinkChoice(RingContext ring, List<Connection> connections) {
    settings = ring.settings();
    this.connections = connections;
    first = connections.get(0);
    offers = ring.layout().rank() < first.peer();
  }

  int peer() {
    return first.peer();
  }

  void offer() throws IOException {
    if (!offers) {
      return;
    }
    try {
      file =
          settings.sharedMemory()
              ? SharedFile.create(SharedFile.folder(settings.key() != null))
              : null;
    } catch (ClosedByInterruptException e) {
      throw e;
    } catch (IOException e) {
      log.info(
          "No shared memory for the link to rank {} ({}): using TCP", peer(), Sockets.reason(e));
    }
    Encoder offer = new Encoder().flag(file != null);
    first.send((file == null ? offer : offer.i64(file.id()).i64(file.proof())).toBytes());
  }

  void answer(Rounds rounds) throws IOException {
    if (offers) {
      return;
    }
    Decoder offer = rounds.receive(first);
    if (offer.flag() && settings.sharedMemory()) {
      long id = offer.i64();
      long proof = offer.i64();
      try {
        file = SharedFile.join(SharedFile.folder(settings.key() != null), id, proof);
      } catch (IOException e) {
        log.debug("rank {} shares no memory with this one ({})", peer(), e.toString());
      }
    }
    Sockets.closeQuietly(file);
    first.send(new Encoder().flag(file != null).toBytes());
  }

  void confirm(Rounds rounds) throws IOException {
    if (offers) {
      boolean joined = rounds.receive(first).flag();
      Sockets.closeQuietly(file);
      if (!joined || file == null || !file.isShared()) {
        close();
      }
      first.send(new Encoder().flag(file != null).toBytes());
    }
  }

  /** Turns the connections into links, and closes those that are not needed. */
  List<Link> toLinks(Rounds rounds) throws IOException {
    if (!offers && !rounds.receive(first).flag()) {
      close();
    }
    if (file != null) {
      connections.stream().skip(1).forEach(Connection::close);
      return List.of(file.link(first.channel()));
    }
    boolean encrypt = settings.encryption() != GroupSettings.Encryption.NONE;
    return connections.stream().map(used -> used.toLink(encrypt)).toList();
  }

  /** Gives up the file, unless a link has it. */
  @Override
  public void close() {
    if (file != null) {
      file.discard();
      file = null;
    }
  }
}
