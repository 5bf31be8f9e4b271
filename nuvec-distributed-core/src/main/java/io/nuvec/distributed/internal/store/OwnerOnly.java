package io.nuvec.distributed.internal.store;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.Set;

/**
 * Makes files that only their owner can read, from their first moment. Windows uses the folder's
 * ACL.
 */
final class OwnerOnly {
  private OwnerOnly() {}

  static void createDirectory(Path directory) throws IOException {
    Files.createDirectory(directory, mode(directory, "rwx------"));
  }

  /** The file goes to the directory's owner, whom another user's file would lock out. */
  static void createFile(Path directory, Path file, byte[] content) throws IOException {
    try (OutputStream out =
        Channels.newOutputStream(
            Files.newByteChannel(file, Set.of(CREATE_NEW, WRITE, SYNC), mode(file, "rw-------")))) {
      out.write(content);
    }
    if (isPosix(file)) {
      UserPrincipal owner = Files.getOwner(directory);
      try {
        if (!Files.getOwner(file).equals(owner)) {
          Files.getFileAttributeView(file, PosixFileAttributeView.class, NOFOLLOW_LINKS)
              .setOwner(owner);
        }
      } catch (NoSuchFileException sweptByAWinner) {
        // The rename that follows will lose.
      } catch (FileSystemException notRoot) {
        throw new AccessDeniedException(file.toString());
      }
    }
  }

  static boolean isPosix(Path path) {
    return path.getFileSystem().supportedFileAttributeViews().contains("posix");
  }

  private static FileAttribute<?>[] mode(Path path, String permissions) {
    return isPosix(path)
        ? new FileAttribute<?>[] {
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
        }
        : new FileAttribute<?>[0];
  }
}
