package io.nuvec.distributed.state;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The files in a checkpoint folder, which several processes may use at once with no lock. A file
 * gets its name only when it is whole, and the name has its step and history, so that it can only
 * replace its equal.
 */
final class CheckpointFolder {
  private static final Logger log = LoggerFactory.getLogger(ReplicatedState.class);
  private static final int KEPT = 2;
  private static final Pattern WHOLE = Pattern.compile("step-\\d+-\\p{XDigit}{16}\\.safetensors");
  private static final Pattern PARTIAL = Pattern.compile("step-(\\d{1,18})-.*\\.partial");

  private final Path folder;
  private final Path claim;

  /** The files that were passed over in this run. */
  private final Set<Path> damaged = ConcurrentHashMap.newKeySet();

  CheckpointFolder(Path folder) {
    this.folder = folder;
    claim = folder.resolve(".writer");
  }

  /** The files whose headers are sound, the best first. */
  List<CheckpointFile> list() {
    List<CheckpointFile> files = new ArrayList<>();
    for (Path path : named(WHOLE)) {
      try {
        if (!damaged.contains(path)) {
          files.add(CheckpointFile.read(path));
        }
      } catch (IOException e) {
        passOver(path, e);
      }
    }
    Comparator<Position> order =
        Position.orderOf(files.stream().map(CheckpointFile::position).toList());
    files.sort(Comparator.comparing(CheckpointFile::position, order.reversed()));
    return files;
  }

  void passOver(Path path, IOException reason) {
    // One that is gone has made way for a newer, and an interrupt says nothing of the file.
    boolean isItsFault =
        !(reason instanceof NoSuchFileException || reason instanceof ClosedByInterruptException);
    if (damaged.add(path) && isItsFault) {
      log.warn(
          "Passing over the checkpoint {}, which is damaged or unreadable: {}",
          path,
          reason.toString());
    }
  }

  void forgetDamage() {
    damaged.clear();
  }

  /** Writes a checkpoint, and then deletes those that it makes needless. */
  void write(Position position, long seed, List<Part> parts) throws IOException {
    String name =
        String.format(Locale.ROOT, "step-%012d-%016x", position.step(), position.history());
    Path whole = folder.resolve(name + ".safetensors");
    Path partial = folder.resolve("%s.%x.partial".formatted(name, Copy.randomName()));
    Files.createDirectories(folder);
    // What killed writers have left may be what fills the disk.
    deletePartialsBefore(position.step());
    try {
      CheckpointFile.write(partial, position, seed, parts);
      Files.move(partial, whole, StandardCopyOption.ATOMIC_MOVE);
    } catch (NoSuchFileException e) {
      if (Files.isDirectory(folder)) {
        return; // A writer that is further has deleted it.
      }
      throw e;
    } finally {
      Files.deleteIfExists(partial);
    }
    damaged.remove(whole);
    syncNames();
    deleteWorseThan(whole);
  }

  Optional<Instant> lastWritten() {
    return named(WHOLE).stream()
        .map(path -> path.toFile().lastModified())
        .filter(millis -> millis > 0)
        .max(Long::compare)
        .map(Instant::ofEpochMilli);
  }

  /** Of the members that share the folder, the last to claim it is the one that writes. */
  void claim(long token) {
    try {
      Files.createDirectories(folder);
      Files.writeString(claim, HexFormat.of().toHexDigits(token));
    } catch (IOException e) {
      log.debug("Could not claim {}", folder, e);
    }
  }

  OptionalLong claimant() {
    try {
      return OptionalLong.of(HexFormat.fromHexDigitsToLong(Files.readString(claim)));
    } catch (IOException | IllegalArgumentException e) {
      return OptionalLong.empty();
    }
  }

  void dropClaim() {
    try {
      Files.deleteIfExists(claim);
    } catch (IOException e) {
      log.debug("Could not delete {}", claim, e);
    }
  }

  @Override
  public String toString() {
    return folder.toString();
  }

  private void deleteWorseThan(Path written) throws IOException {
    List<Path> files = list().stream().map(CheckpointFile::path).toList();
    int place = files.indexOf(written);
    for (int i = Math.max(KEPT, place + 1); place >= 0 && i < files.size(); i++) {
      Files.deleteIfExists(files.get(i));
    }
  }

  private void deletePartialsBefore(long step) throws IOException {
    for (Path path : named(PARTIAL)) {
      Matcher name = PARTIAL.matcher(path.getFileName().toString());
      if (name.matches() && Long.parseLong(name.group(1)) < step) {
        Files.deleteIfExists(path);
      }
    }
  }

  /** So that a power cut cannot keep the deletions and lose the new name. */
  private void syncNames() {
    try (FileChannel directory = FileChannel.open(folder)) {
      directory.force(true);
    } catch (IOException e) {
      log.debug("This system cannot sync the folder {}", folder, e);
    }
  }

  private List<Path> named(Pattern pattern) {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(path -> pattern.matcher(path.getFileName().toString()).matches())
          .toList();
    } catch (IOException | UncheckedIOException e) {
      log.warn("Could not list the checkpoints in {}: {}", folder, e.toString());
      return List.of();
    }
  }
}
