package io.nuvec.distributed.state;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Parts that are about to be overwritten, in a temporary file. Without it, a source that died half
 * way would take the last whole copy with it. In memory it would double the state.
 */
final class Backup implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ReplicatedState.class);

  private final List<Part> parts;
  private final long[] offsets;
  private @Nullable FileChannel file;

  Backup(List<Part> parts) {
    this.parts = parts;
    offsets = new long[parts.size() + 1];
  }

  /** Returns whether it worked. */
  boolean save() {
    try {
      // On Unix it loses its name at once, so a process that is killed leaves nothing behind.
      file =
          FileChannel.open(Files.createTempFile("nuvec-state", null), READ, WRITE, DELETE_ON_CLOSE);
      OutputStream out = new BufferedOutputStream(Channels.newOutputStream(file));
      for (int i = 0; i < parts.size(); i++) {
        parts.get(i).save(out);
        out.flush();
        offsets[i + 1] = file.position();
      }
      return true;
    } catch (IOException | IllegalStateException e) {
      log.warn(
          "This member's state is overwritten with no backup, so it is lost if the source dies"
              + " meanwhile: {}. Give java.io.tmpdir room for the state.",
          e.toString());
      return false;
    }
  }

  /** Returns whether it worked. */
  boolean restore() {
    try {
      for (int i = 0; i < parts.size(); i++) {
        parts.get(i).load(FileRange.open(requireNonNull(file), offsets[i], offsets[i + 1]));
      }
      return true;
    } catch (IllegalStateException e) {
      log.warn("This member's state could not be put back, and counts as empty: {}", e.toString());
      return false;
    }
  }

  @Override
  public void close() {
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      log.debug("Could not close the backup", e);
    }
  }
}
