package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.SharedFile;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Shared memory, for two ranks that can both map one file. */
final class SharedMemoryOffer implements LinkOffer {
  private static final Logger log = LoggerFactory.getLogger(SharedMemoryOffer.class);

  private final GroupSettings settings;
  private final int peer;
  private @Nullable SharedFile file;

  SharedMemoryOffer(GroupSettings settings, int peer) {
    this.settings = settings;
    this.peer = peer;
  }

  @Override
  public byte[] offer() throws IOException {
    try {
      file =
          settings.sharedMemory()
              ? SharedFile.create(SharedFile.folder(settings.key() != null))
              : null;
    } catch (ClosedByInterruptException e) {
      throw e;
    } catch (IOException e) {
      log.info("No shared memory for the link to rank {} ({}): using TCP", peer, Sockets.reason(e));
    }
    Encoder offer = new Encoder().flag(file != null);
    return (file == null ? offer : offer.i64(file.id()).i64(file.proof())).toBytes();
  }

  @Override
  public boolean answer(Decoder offer) throws IOException {
    if (offer.flag() && settings.sharedMemory()) {
      long id = offer.i64();
      long proof = offer.i64();
      try {
        file = SharedFile.join(SharedFile.folder(settings.key() != null), id, proof);
      } catch (IOException e) {
        log.debug("rank {} shares no memory with this one ({})", peer, e.toString());
      }
    }
    Sockets.closeQuietly(file);
    return file != null;
  }

  @Override
  public boolean confirm(boolean takenUp) {
    Sockets.closeQuietly(file);
    return takenUp && file != null && file.isShared();
  }

  @Override
  public Link link(Connection first) {
    return Objects.requireNonNull(file).link(first.channel());
  }

  /** Gives up the file, unless a link has it. */
  @Override
  public void close() {
    if (file != null) {
      file.discard();
    }
  }
}
