package io.nuvec.distributed.internal.link;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.nuvec.distributed.internal.link.SharedMapping.Side;
import io.nuvec.distributed.internal.net.Primitives;
import io.nuvec.distributed.internal.net.Sockets;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The file behind a {@link SharedMemoryLink}, while two ranks find out whether they share it. Host
 * names prove nothing, so each side shows the other a random number through the file itself.
 */
public final class SharedFile implements Closeable {
  private static final int PROOF = SharedMemoryLink.BYTES;

  private final Path path;
  private final FileChannel file;
  private final FileLock lock;
  private final long id;
  private final long proof;

  /** The creator maps only a file that was joined, as a mapping lasts until a collection. */
  private @Nullable SharedMapping mapping;

  /** To a link, or back to the system. */
  private boolean handedOn;

  private SharedFile(Path path, FileChannel file, FileLock lock, long id, long proof) {
    this.path = path;
    this.file = file;
    this.lock = lock;
    this.id = id;
    this.proof = proof;
  }

  /**
   * Where the files go: in memory, if the system has such a folder.
   *
   * @param confidential whether the data must stay off disks
   * @throws IOException if it must, and the folder is not in memory
   */
  public static Path folder(boolean confidential) throws IOException {
    Path memory = Path.of("/dev/shm");
    Path folder =
        Files.isDirectory(memory) ? memory : Path.of(System.getProperty("java.io.tmpdir"));
    if (confidential) {
      SharedFolder.requireInMemory(folder);
    }
    return folder;
  }

  /**
   * The same for all processes that see one {@link #folder}, and for no others. Null if the system
   * cannot tell.
   */
  public static @Nullable String folderIdentity() {
    try {
      // Device and inode are unique only within one running kernel.
      String boot = Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
      Path folder = folder(/* confidential= */ false);
      return boot + Files.readAttributes(folder, BasicFileAttributes.class).fileKey();
    } catch (IOException e) {
      return null;
    }
  }

  /** Makes a file that only this user can open, with all its space in place. */
  public static synchronized SharedFile create(Path folder) throws IOException {
    tidy(folder);
    SharedFile created = createLocked(folder);
    try {
      // Touching a mapped page that has no space behind it would crash the JVM.
      ByteBuffer chunk = ByteBuffer.allocate(64 * 1024).order(ByteOrder.LITTLE_ENDIAN);
      while (created.file.position() < PROOF) {
        int left = (int) (PROOF - created.file.position());
        created.file.write(chunk.clear().limit(Math.min(chunk.capacity(), left)));
      }
      chunk.clear().putLong(created.proof).flip();
      while (chunk.hasRemaining()) {
        created.file.write(chunk);
      }
      return created;
    } catch (IOException e) {
      created.discard();
      throw e;
    }
  }

  /** Maps the file that a peer made, or throws if this process does not see that very file. */
  public static synchronized SharedFile join(Path folder, long id, long proof) throws IOException {
    tidy(folder);
    Path path = SharedFolder.pathOf(folder, id);
    FileChannel file = FileChannel.open(path, READ, WRITE, LinkOption.NOFOLLOW_LINKS);
    try {
      FileLock lock = Side.JOINER.tryLock(file);
      if (lock == null || !holds(file, proof)) {
        throw new IOException(path + " is not the peer's file");
      }
      Files.deleteIfExists(path);
      SharedFile joined = new SharedFile(path, file, lock, id, proof);
      joined.mapping = new SharedMapping(file, Side.JOINER, lock);
      joined.mapping.bytes.putLong(PROOF, ~proof);
      return joined;
    } catch (IOException e) {
      file.close();
      throw e;
    }
  }

  public long id() {
    return id;
  }

  public long proof() {
    return proof;
  }

  /** Whether this side can see, in its own mapping, what the other wrote as it joined. */
  public boolean isShared() {
    try {
      if (mapping == null && holds(file, ~proof)) {
        mapping = new SharedMapping(file, Side.CREATOR, lock);
      }
    } catch (IOException closedOrNotMappable) {
      return false;
    }
    return !handedOn && mapping != null && mapping.bytes.getLong(PROOF) == ~proof;
  }

  /** Hands the memory to a link, which releases it when it closes. */
  public Link link(SocketChannel doorbell) {
    if (!isShared()) {
      throw new IllegalStateException(path + " is not shared");
    }
    handedOn = true;
    return new SharedMemoryLink(Objects.requireNonNull(mapping), doorbell);
  }

  /** Unlinks the file. One that is shared can still become a {@link #link}; any other is gone. */
  @Override
  public void close() throws IOException {
    if (!handedOn && !isShared()) {
      release();
    }
    Files.deleteIfExists(path);
  }

  /** Gives the file up for good, unless a link has it. */
  public void discard() {
    if (!handedOn) {
      release();
    }
    Sockets.closeQuietly(this);
  }

  private void release() {
    handedOn = true;
    if (mapping == null) {
      Sockets.closeQuietly(file);
    } else {
      mapping.release();
    }
  }

  private static void tidy(Path folder) throws IOException {
    SharedFolder.sweep(folder);
    ReleasedMappings.makeRoom(ReleasedMappings.MOST_UNCOLLECTED);
  }

  private static SharedFile createLocked(Path folder) throws IOException {
    while (true) {
      long id = SharedFolder.newId();
      Path path = SharedFolder.pathOf(folder, id);
      FileChannel file = createPrivate(path);
      try {
        FileLock lock = Side.CREATOR.tryLock(file);
        // Until it is locked, another process's sweep takes the file for an abandoned one.
        if (lock != null && Files.exists(path)) {
          return new SharedFile(path, file, lock, id, Primitives.randomLong());
        }
      } catch (IOException e) {
        abandon(path, file);
        throw e;
      }
      abandon(path, file);
    }
  }

  private static FileChannel createPrivate(Path path) throws IOException {
    try {
      return FileChannel.open(
          path,
          Set.of(CREATE_NEW, READ, WRITE),
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    } catch (UnsupportedOperationException e) {
      throw new IOException("files in " + path.getParent() + " cannot be made private", e);
    }
  }

  private static void abandon(Path path, FileChannel file) throws IOException {
    file.close();
    Files.deleteIfExists(path);
  }

  private static boolean holds(FileChannel file, long proof) throws IOException {
    ByteBuffer found = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return file.size() == SharedMapping.FILE_BYTES
        && file.read(found, PROOF) == Long.BYTES
        && found.getLong(0) == proof;
  }
}
