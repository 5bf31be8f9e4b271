package io.nuvec.distributed.internal.link;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.nuvec.distributed.internal.noise.Primitives;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HexFormat;
import java.util.Set;

/**
 * The file behind a {@link SharedMemoryLink}. Host names prove nothing, so each side shows the
 * other a random number through the mapping itself. Closing unlinks the file; the mapping lives on.
 */
public final class SharedFile implements Closeable {
  private static final int PROOF = SharedMemoryLink.BYTES;
  private static final int SIZE = PROOF + Long.BYTES;

  private final Path path;
  private final ByteBuffer mapping;
  private final long id;
  private final long proof;
  private final boolean creator;

  private SharedFile(Path path, FileChannel file, long id, long proof, boolean creator)
      throws IOException {
    this.path = path;
    this.mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE).order(ByteOrder.LITTLE_ENDIAN);
    this.id = id;
    this.proof = proof;
    this.creator = creator;
  }

  /** Memory-backed where the system has such a folder. */
  public static Path defaultFolder() {
    Path memory = Path.of("/dev/shm");
    return Files.isDirectory(memory) ? memory : Path.of(System.getProperty("java.io.tmpdir"));
  }

  /** Makes a file that only this user can open, with all its space in place. */
  public static SharedFile create(Path folder) throws IOException {
    long id = Primitives.randomLong();
    Path path = pathOf(folder, id);
    try (FileChannel file =
        FileChannel.open(
            path,
            Set.of(CREATE_NEW, READ, WRITE),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
      // Touching a mapped page that has no space behind it would crash the JVM.
      ByteBuffer zeros = ByteBuffer.allocate(64 * 1024);
      while (file.position() < SIZE) {
        file.write(zeros.clear().limit((int) Math.min(zeros.capacity(), SIZE - file.position())));
      }
      SharedFile shared = new SharedFile(path, file, id, Primitives.randomLong(), true);
      shared.mapping.putLong(PROOF, shared.proof);
      return shared;
    } catch (UnsupportedOperationException e) {
      throw new IOException("files in " + folder + " cannot be made private", e);
    } catch (IOException e) {
      Files.deleteIfExists(path);
      throw e;
    }
  }

  /** Maps the file that a peer made, or throws if this process does not see that very file. */
  public static SharedFile join(Path folder, long id, long proof) throws IOException {
    Path path = pathOf(folder, id);
    try (FileChannel file = FileChannel.open(path, READ, WRITE, LinkOption.NOFOLLOW_LINKS)) {
      if (file.size() != SIZE) {
        throw new IOException(path + " has another size");
      }
      SharedFile shared = new SharedFile(path, file, id, proof, false);
      if (shared.mapping.getLong(PROOF) != proof) {
        throw new IOException(path + " is not the peer's file");
      }
      shared.mapping.putLong(PROOF, ~proof);
      return shared;
    }
  }

  public long id() {
    return id;
  }

  public long proof() {
    return proof;
  }

  /** Whether the creator can see what the other side wrote as it joined. */
  public boolean isShared() {
    return mapping.getLong(PROOF) == ~proof;
  }

  public Link link(SocketChannel doorbell) {
    return new SharedMemoryLink(mapping, creator, doorbell);
  }

  @Override
  public void close() throws IOException {
    Files.deleteIfExists(path);
  }

  private static Path pathOf(Path folder, long id) {
    return folder.resolve("nuvec-" + HexFormat.of().toHexDigits(id));
  }
}
