package io.nuvec.distributed.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class SharedFileTest {
  @TempDir Path folder;
  @TempDir Path otherHost;

  @BeforeEach
  void requirePrivateFiles() {
    Prerequisites.requireUnix("files that only their owner can open");
  }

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

  @Test
  void theFileOfAKilledCreatorGoesAtTheNextFormingAndThatOfALiveOneStays() throws Exception {
    try (Child creator = Child.start(Child.java(Creator.class, folder.toString()), Map.of())) {
      creator.awaitLine("created", Duration.ofSeconds(60));
      SharedFile.create(folder).close();
      assertThat(folder).isNotEmptyDirectory();
    }

    SharedFile.create(folder).close();
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aFileOfThisProcessGoesOnlyWhenItIsOldAndOtherFilesStay() throws IOException {
    Path young = Files.createFile(SharedFolder.pathOf(folder, SharedFolder.newId()));
    Path old = Files.createFile(SharedFolder.pathOf(folder, SharedFolder.newId()));
    Path unrelated = Files.createFile(folder.resolve("nuvec-notes"));
    Files.setLastModifiedTime(old, FileTime.fromMillis(0));
    Files.setLastModifiedTime(unrelated, FileTime.fromMillis(0));

    SharedFile.create(folder).close();

    assertThat(old).doesNotExist();
    assertThat(List.of(young, unrelated)).allMatch(Files::exists);
  }

  @Test
  void mappingsThatAwaitACollectionAreLimited() throws IOException {
    SharedFile created = SharedFile.create(folder);
    SharedFile joined = SharedFile.join(folder, created.id(), created.proof());
    joined.discard();
    created.discard();

    try {
      assertThatIOException()
          .isThrownBy(() -> ReleasedMappings.makeRoom(1))
          .withMessageContaining("await a garbage collection");
      ReleasedMappings.makeRoom(ReleasedMappings.MOST_UNCOLLECTED);
    } finally {
      Reference.reachabilityFence(joined);
    }
  }

  @Test
  void theSideThatFinishesLastEmptiesTheFile() throws IOException {
    SharedFile created = SharedFile.create(folder);
    Path secondName = Files.createLink(otherHost.resolve("kept"), onlyFile());
    SharedFile joined = SharedFile.join(folder, created.id(), created.proof());
    Link reader = joined.link(SocketChannel.open());
    Link writer = created.link(SocketChannel.open());

    writer.write(Memory.allocate(1000), 0, 1000);
    writer.flush();
    writer.close();
    assertThat(reader.read(Memory.allocate(1000), 0, 1000)).isEqualTo(1000);

    reader.close();
    assertThat(secondName).isEmptyFile();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aKeyAllowsOnlyAFolderInMemory() throws IOException {
    assertThat(SharedFile.folder(/* confidential= */ true)).isEqualTo(Path.of("/dev/shm"));
    assertThatIOException()
        .isThrownBy(() -> SharedFolder.requireInMemory(Path.of("/proc")))
        .withMessageContaining("/proc is not in memory");
  }

  /** Makes a file, and waits to be killed. */
  static final class Creator {
    private Creator() {}

    public static void main(String[] arguments) throws IOException {
      try (SharedFile file = SharedFile.create(Path.of(arguments[0]))) {
        System.out.println("created " + file.id());
        System.in.readAllBytes();
      }
    }
  }

  private Path onlyFile() throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.findFirst().orElseThrow();
    }
  }
}
