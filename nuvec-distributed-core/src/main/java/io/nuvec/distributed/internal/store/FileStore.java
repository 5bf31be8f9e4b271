package io.nuvec.distributed.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps each group's record in a directory, and takes no lock, so a process that dies or freezes
 * while it writes holds nobody up.
 *
 * <p>A writer puts its text in a new file, {@code VERSION-ID.json}. The directory has one empty
 * marker, {@code VERSION-ID.current}, that names the text in force. Renaming the marker is the
 * compare-and-set: only one rename from a name can succeed, and that name never comes back. The
 * first write renames a whole directory into place, which fails if the group has one.
 */
final class FileStore implements Stores.Opened {
  private static final Logger log = LoggerFactory.getLogger(FileStore.class);
  private static final Pattern FILE = Pattern.compile("(\\d{1,18})-([0-9a-f-]+)\\.(json|current)");

  /** A look can miss the marker or its text only if a write ends during that look. */
  private static final int LOOKS = 200;

  private final Path folder;
  private final StoreCalls calls;
  private volatile boolean folderWasSeen;

  FileStore(Path folder) {
    this.folder = folder;
    calls = new StoreCalls(toString());
  }

  /** The files of one write. */
  record Write(Path directory, long version, String id) {
    static Write next(Path directory, long version) {
      return new Write(directory, version + 1, UUID.randomUUID().toString());
    }

    static Optional<Write> of(Path directory, Path file) {
      Matcher name = FILE.matcher(file.getFileName().toString());
      return name.matches()
          ? Optional.of(new Write(directory, Long.parseLong(name.group(1)), name.group(2)))
          : Optional.empty();
    }

    Path text() {
      return directory.resolve(version + "-" + id + ".json");
    }

    Path marker() {
      return directory.resolve(version + "-" + id + ".current");
    }

    String load() throws IOException {
      RecordSize.checkStored(Files.size(text()));
      return Files.readString(text());
    }

    void store(String text) throws IOException {
      byte[] bytes = text.getBytes(UTF_8);
      RecordSize.checkNew(bytes.length);
      try {
        OwnerOnly.createFile(directory, text(), bytes);
      } catch (IOException e) {
        // On a full disk, each try would leave one more file.
        Files.deleteIfExists(text());
        throw e;
      }
    }
  }

  private record Current(Write write, String text) {}

  @Override
  public Optional<Entry> read(String name) throws IOException {
    return call(
        name,
        () -> current(directoryOf(name)).map(now -> new Entry(now.write().version(), now.text())));
  }

  @Override
  public boolean compareAndSet(String name, long version, String text) throws IOException {
    return call(
        name,
        () -> {
          Path directory = directoryOf(name);
          Optional<Write> last = current(directory).map(Current::write);
          if (last.map(Write::version).orElse(0L) != version) {
            return false;
          }
          return last.isEmpty() ? create(directory, text) : replace(last.get(), text);
        });
  }

  private <T> T call(String name, Callable<T> work) throws IOException {
    return calls.run(
        () -> {
          try {
            return work.call();
          } catch (AccessDeniedException e) {
            throw new IOException(whyDenied(directoryOf(name)), e);
          }
        });
  }

  private static String whyDenied(Path directory) throws IOException {
    String user = System.getProperty("user.name");
    if (!Files.exists(directory)) {
      return "the user %s may not write to that folder. Give it the right, or name another folder"
          .formatted(user);
    }
    String owner = Files.getOwner(directory).getName();
    if (owner.equals(user)) {
      return "the user %s may not read or write %s, or a file in it. Give it the right"
          .formatted(user, directory);
    }
    return ("the user %s may not use %s, which belongs to %s. Only its owner can read a record. Run all"
            + " members as one user, and give that user the directory and its files, or use the store jdbc or kubernetes")
        .formatted(user, directory, owner);
  }

  private Path directoryOf(String name) {
    return folder.resolve("nuvec-" + RecordKey.of(name));
  }

  /** A folder that goes away later, as with a lost mount, is an outage and not an empty store. */
  private void checkFolder() throws IOException {
    boolean wasSeen = folderWasSeen;
    if (Files.isDirectory(folder)) {
      folderWasSeen = true;
    } else if (wasSeen || Files.isRegularFile(folder)) {
      throw new IOException("it is gone, or is not a folder");
    }
  }

  private Optional<Current> current(Path directory) throws IOException {
    checkFolder();
    List<Path> files = List.of();
    for (int look = 0; look < LOOKS; look++) {
      try {
        files = list(directory, "*");
      } catch (NoSuchFileException absent) {
        checkFolder();
        return Optional.empty();
      }
      List<Write> marked =
          files.stream()
              .flatMap(
                  file -> Write.of(directory, file).filter(w -> w.marker().equals(file)).stream())
              .toList();
      try {
        if (marked.size() == 1) {
          return Optional.of(new Current(marked.get(0), marked.get(0).load()));
        }
      } catch (NoSuchFileException replaced) {
        // A later write has swept it away.
      }
    }
    if (files.isEmpty()) {
      return Optional.empty();
    }
    throw new IOException(
        directory
            + " is damaged: it must hold one .current file, and a .json file of the same name."
            + " Stop the group, and delete that directory.");
  }

  private boolean create(Path directory, String text) throws IOException {
    if (!folderWasSeen) {
      Files.createDirectories(folder);
      folderWasSeen = true;
    }
    String drafts = directory.getFileName() + ".draft-";
    String draft = drafts + UUID.randomUUID();
    Write first = Write.next(folder.resolve(draft), 0);
    try {
      OwnerOnly.createDirectory(first.directory());
      first.store(text);
      Files.createFile(first.marker());
      sync(first.directory());
      Files.move(first.directory(), directory, ATOMIC_MOVE);
    } catch (IOException e) {
      deleteDrafts(draft);
      return lostRace(directory, e);
    }
    sync(folder);
    deleteDrafts(drafts + "*");
    return true;
  }

  /** Systems differ in how they refuse a rename onto a directory, so look at the result. */
  private boolean lostRace(Path directory, IOException failure) throws IOException {
    if (current(directory).isEmpty()) {
      throw failure;
    }
    return false;
  }

  private boolean replace(Write last, String text) throws IOException {
    Write next = Write.next(last.directory(), last.version());
    next.store(text);
    try {
      Files.move(last.marker(), next.marker(), ATOMIC_MOVE);
    } catch (NoSuchFileException e) {
      return lostRace(last.directory(), e);
    }
    sync(next.directory());
    deleteTextsBefore(next);
    return true;
  }

  /**
   * Also deletes the texts of writers that lost or died. One of a later version may yet win, and an
   * earlier one is in force again if a backup has just been restored.
   */
  static void deleteTextsBefore(Write winner) {
    try {
      for (Path file : list(winner.directory(), "*.json")) {
        Optional<Write> write = Write.of(winner.directory(), file);
        if (write
            .filter(
                w ->
                    w.version() <= winner.version()
                        && !w.equals(winner)
                        && !Files.exists(w.marker()))
            .isPresent()) {
          Files.deleteIfExists(file);
        }
      }
    } catch (IOException e) {
      log.debug("Left old records in {} for the next write to delete", winner.directory(), e);
    }
  }

  private void deleteDrafts(String glob) {
    try {
      for (Path draft : list(folder, glob)) {
        for (Path file : list(draft, "*")) {
          Files.deleteIfExists(file);
        }
        Files.deleteIfExists(draft);
      }
    } catch (IOException e) {
      log.debug("Left a draft in {} to its writer", folder, e);
    }
  }

  private static List<Path> list(Path directory, String glob) throws IOException {
    List<Path> files = new ArrayList<>();
    try (DirectoryStream<Path> stream = Files.newDirectoryStream(directory, glob)) {
      stream.forEach(files::add);
    }
    return files;
  }

  /** Makes a rename outlast a power cut. Windows cannot open a directory. */
  private static void sync(Path directory) throws IOException {
    if (OwnerOnly.isPosix(directory)) {
      try (FileChannel channel = FileChannel.open(directory)) {
        channel.force(true);
      }
    }
  }

  @Override
  public void close() {}

  @Override
  public String toString() {
    return "the store file:" + folder;
  }
}
