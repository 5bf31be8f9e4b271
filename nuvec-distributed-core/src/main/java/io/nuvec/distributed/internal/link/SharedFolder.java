package io.nuvec.distributed.internal.link;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.WRITE;

import io.nuvec.distributed.internal.net.Primitives;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Objects;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where {@link SharedFile}s lie: their names, and the sweep for those that a killed process left
 * behind. A file has a name only until its second user has it, and its creator holds a lock on it
 * meanwhile.
 */
final class SharedFolder {
  private static final Logger log = LoggerFactory.getLogger(SharedFolder.class);

  private static final String PREFIX = "nuvec-";

  /** The first digits of this process's ids. */
  private static final String OWN = HexFormat.of().toHexDigits(processDigest());

  /**
   * For this process's own files, whose locks it must not probe. A rank that did take this long to
   * join would fall back to TCP.
   */
  private static final Duration ABANDONED_AFTER = Duration.ofMinutes(10);

  private static final Path MOUNTS = Path.of("/proc/self/mountinfo");

  private SharedFolder() {}

  /** Throws unless the folder is known to be in memory, which only Linux can tell. */
  static void requireInMemory(Path folder) throws IOException {
    if (!Files.isReadable(MOUNTS) || !isInMemory(folder)) {
      throw new IOException(
          "a key is set, and %s is not in memory, so data could reach a disk in the clear"
              .formatted(folder));
    }
  }

  static long newId() {
    return (HexFormat.fromHexDigitsToLong(OWN) << Integer.SIZE)
        | (Primitives.randomLong() >>> Integer.SIZE);
  }

  static Path pathOf(Path folder, long id) {
    return folder.resolve(PREFIX + HexFormat.of().toHexDigits(id));
  }

  /**
   * Deletes the files whose creators are gone. Closing a file drops every lock that the process has
   * on it, so this must not run while the process locks a file that another has made.
   */
  static void sweep(Path folder) {
    try (DirectoryStream<Path> files =
        Files.newDirectoryStream(folder, PREFIX + "[0-9a-f]".repeat(2 * Long.BYTES))) {
      files.forEach(SharedFolder::deleteIfAbandoned);
    } catch (IOException | DirectoryIteratorException e) {
      log.debug("could not list {}", folder, e);
    }
  }

  private static void deleteIfAbandoned(Path path) {
    String id = path.getFileName().toString().substring(PREFIX.length());
    try {
      BasicFileAttributes file =
          Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      if (!file.isRegularFile() || file.size() > SharedMapping.FILE_BYTES) {
        return;
      }
      if (!id.startsWith(OWN)) {
        deleteIfUnlocked(path);
      } else if (file.lastModifiedTime()
          .toInstant()
          .plus(ABANDONED_AFTER)
          .isBefore(Instant.now())) {
        Files.delete(path);
      }
    } catch (IOException e) {
      log.trace("{} has gone, or is another user's", path, e);
    }
  }

  private static void deleteIfUnlocked(Path path) throws IOException {
    try (FileChannel file = FileChannel.open(path, WRITE, LinkOption.NOFOLLOW_LINKS)) {
      if (SharedMapping.Side.CREATOR.tryLock(file) != null) {
        Files.delete(path);
      }
    }
  }

  /** By device number: where mounts are stacked, {@code FileStore} names the hidden one's type. */
  private static boolean isInMemory(Path folder) throws IOException {
    long device = (Long) Files.getAttribute(folder, "unix:dev");
    long major = (device >> 8) & 0xFFF;
    long minor = (device & 0xFF) | ((device >> 12) & 0xFFF00);
    Pattern mount = Pattern.compile("\\d+ \\d+ " + major + ":" + minor + " .* - (tmpfs|ramfs) .*");
    return Files.readAllLines(MOUNTS, ISO_8859_1).stream().anyMatch(mount.asMatchPredicate());
  }

  /** The same in every class loader. A container's process has the same id at every start. */
  private static int processDigest() {
    ProcessHandle process = ProcessHandle.current();
    return Objects.hash(process.pid(), process.info().startInstant());
  }
}
