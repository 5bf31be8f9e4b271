package io.nuvec.distributed.internal.link;

import io.nuvec.distributed.internal.net.Sockets;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One side's mapping of a {@link SharedFile}, and the way to give its memory back.
 *
 * <p>Java 17 unmaps only at a collection, so the side that finishes last empties the file instead.
 * That would crash a peer that is still reading, and a socket that ends is no proof of a death. So
 * each side holds a file lock for as long as it may touch the memory, which the system drops if the
 * process dies.
 */
final class SharedMapping {
  private static final Logger log = LoggerFactory.getLogger(SharedMapping.class);

  /** A link's memory, and after it the proof that both sides see it. */
  static final int FILE_BYTES = SharedMemoryLink.BYTES + Long.BYTES;

  final ByteBuffer bytes;
  final Side side;

  private final FileChannel file;
  private final FileLock lock;

  /** Takes over the file and this side's lock on it. The peer must have the file open. */
  SharedMapping(FileChannel file, Side side, FileLock lock) throws IOException {
    this.file = file;
    this.side = side;
    this.lock = lock;

    bytes = file.map(FileChannel.MapMode.READ_WRITE, 0, FILE_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** This side will never touch the memory again. */
  void release() {
    try {
      lock.release();
    } catch (IOException e) {
      Sockets.closeQuietly(file);
    }
    ReleasedMappings.add(this);
  }

  /** Empties and closes the file if the peer has finished too. True if nothing is left to try. */
  boolean tryToEmpty() {
    try {
      if (side.other().isLocked(file)) {
        return false;
      }
      file.truncate(0);

    } catch (IOException e) {
      log.debug("could not empty a file of shared memory", e);
    }
    Sockets.closeQuietly(file);
    return true;
  }

  /** Each side locks a byte of its own. */
  enum Side {
    CREATOR(0),
    JOINER(1);

    private final int position;

    Side(int position) {
      this.position = position;
    }

    Side other() {
      return this == CREATOR ? JOINER : CREATOR;
    }

    /** Null if the lock is held, by this process or another. */
    @Nullable FileLock tryLock(FileChannel file) throws IOException {
      try {
        return file.tryLock(position, 1, /* shared= */ false);
      } catch (OverlappingFileLockException heldInThisProcess) {
        return null;
      }
    }

    boolean isLocked(FileChannel file) throws IOException {
      try (FileLock probe = tryLock(file)) {
        return probe == null;
      }
    }
  }
}
