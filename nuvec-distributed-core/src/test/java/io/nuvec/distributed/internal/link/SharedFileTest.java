package io.nuvec.distributed.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SharedFileTest {
  @TempDir Path folder;
  @TempDir Path otherHost;

  @Test
  void isPrivateAndGoneOnceBothHaveIt() throws IOException {
    SharedFile created = SharedFile.create(folder);
    assertThat(Files.getPosixFilePermissions(onlyFile()))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    assertThat(created.isShared()).isFalse();

    SharedFile.join(folder, created.id(), created.proof()).close();
    assertThat(folder).isEmptyDirectory();
    assertThat(created.isShared()).isTrue();
  }

  @Test
  void aCopyOnAnotherHostIsNotTakenForSharedMemory() throws IOException {
    try (SharedFile created = SharedFile.create(folder)) {
      assertThatIOException()
          .isThrownBy(() -> SharedFile.join(otherHost, created.id(), created.proof()));

      Files.copy(onlyFile(), otherHost.resolve(onlyFile().getFileName()));
      SharedFile.join(otherHost, created.id(), created.proof()).close();
      assertThat(created.isShared()).isFalse();
    }
  }

  @Test
  void aFileWithoutTheProofIsNotWrittenTo() throws IOException {
    try (SharedFile created = SharedFile.create(folder)) {
      byte[] before = Files.readAllBytes(onlyFile());
      assertThatIOException()
          .isThrownBy(() -> SharedFile.join(folder, created.id(), created.proof() + 1));
      assertThat(onlyFile()).hasBinaryContent(before);
    }
  }

  private Path onlyFile() throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.findFirst().orElseThrow();
    }
  }
}
