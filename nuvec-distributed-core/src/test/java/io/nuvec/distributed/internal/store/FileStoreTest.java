package io.nuvec.distributed.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.RosterStore.Entry;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.SharedFolder;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileStoreTest extends StoreContract<SharedFolder> {
  @Override
  SharedFolder start() throws IOException {
    return SharedFolder.start();
  }

  @Override
  void clear() throws IOException {
    server.close();
    server = start();
  }

  @Test
  void theFolderIsMadeAndNoNameLeavesIt(@TempDir Path parent) throws IOException {
    Path folder = parent.resolve("new folder").resolve("rosters");
    RosterStore fresh = Stores.open("file:" + folder);
    for (String name : ODD_NAMES) {
      fresh.compareAndSet(name, 0, "text");
    }
    assertThat(list(parent)).containsExactly(folder.getParent());
    assertThat(list(folder.getParent())).containsExactly(folder);
    assertThat(list(folder)).hasSameSizeAs(ODD_NAMES);
  }

  @Test
  void aFolderThatHasGoneIsNotAnEmptyStore() throws IOException {
    store.compareAndSet(NAME, 0, "kept");
    Files.move(server.path(), server.path().resolveSibling("unmounted"));

    assertThatIOException().isThrownBy(() -> store.read(NAME)).withMessageContaining("is gone");
    assertThat(server.path()).doesNotExist();
  }

  @Test
  void whatCrashedWritersLeftIsIgnoredAndThenDeleted() throws IOException {
    Path draft = Files.createDirectory(server.path().resolve("nuvec-app.draft-dead"));
    Files.writeString(draft.resolve("1-dead.json"), "{\"half");
    assertThat(store.read(NAME)).isEmpty();
    store.compareAndSet(NAME, 0, "whole");
    Files.writeString(directory().resolve("2-dead.json"), "{\"half");
    assertThat(store.read(NAME)).contains(new Entry(1, "whole"));

    assertThat(store.compareAndSet(NAME, 1, "next")).isTrue();
    assertThat(list(server.path())).containsExactly(directory());
    assertThat(list(directory())).hasSize(2);
  }

  @Test
  void aWriteThatEndsAfterABackupWasRestoredLeavesTheBackupWhole() throws IOException {
    store.compareAndSet(NAME, 0, "backup");

    FileStore.deleteTextsBefore(FileStore.Write.next(directory(), 7));

    assertThat(store.read(NAME)).contains(new Entry(1, "backup"));
  }

  @Test
  void aRecordThatLostAFileIsAnErrorAndIsNotOverwritten() throws IOException {
    store.compareAndSet(NAME, 0, "text");
    for (Path file : list(directory())) {
      Path aside = Files.move(file, server.path().resolve("aside"));
      List<Path> left = list(directory());

      assertThatIOException()
          .isThrownBy(() -> store.read(NAME))
          .withMessageContaining(directory() + " is damaged");
      assertThatIOException().isThrownBy(() -> store.compareAndSet(NAME, 0, "new"));
      assertThat(list(directory())).isEqualTo(left);
      Files.move(aside, file);
    }
  }

  @Test
  void aRecordWhoseFilesWereAllDeletedIsAbsent() throws IOException {
    store.compareAndSet(NAME, 0, "old");
    for (Path file : list(directory())) {
      Files.delete(file);
    }
    assertThat(store.compareAndSet(NAME, 0, "new")).isTrue();
    assertThat(store.read(NAME)).contains(new Entry(1, "new"));
  }

  @Test
  void aCopyOfTheLibraryInAnotherClassLoaderTakesTurnsToo() throws Exception {
    URL[] classes = {Stores.class.getProtectionDomain().getCodeSource().getLocation()};
    try (URLClassLoader copy =
        new URLClassLoader(classes, getClass().getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith(Stores.class.getPackageName())) {
              return super.loadClass(name, resolve);
            }
            synchronized (getClassLoadingLock(name)) {
              Class<?> loaded = findLoadedClass(name);
              return loaded != null ? loaded : findClass(name);
            }
          }
        }) {
      Object other =
          copy.loadClass(Stores.class.getName())
              .getMethod("open", String.class)
              .invoke(null, "file:" + server.path());
      assertThat(other).isNotInstanceOf(FileStore.class);
      assertThreadsTakeTurns(List.of(store, (RosterStore) other));
    }
  }

  @Test
  void onlyTheOwnerCanReadARecordAndAnOldOneOnceItIsRewritten() throws IOException {
    Prerequisites.requireUnix("file modes");
    store.compareAndSet(NAME, 0, "secret");
    assertThat(modeOf(directory())).isEqualTo("rwx------");
    assertThat(modeOf(text())).isEqualTo("rw-------");

    Files.setPosixFilePermissions(directory(), PosixFilePermissions.fromString("rwxr-xr-x"));
    Files.setPosixFilePermissions(text(), PosixFilePermissions.fromString("rw-r--r--"));
    store.compareAndSet(NAME, 1, "new secret");

    assertThat(list(directory())).hasSize(2);
    assertThat(modeOf(text())).isEqualTo("rw-------");
  }

  /** The folder is open to all, as several users of release 0.2.0 would have had it. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anotherUserIsToldTheWayOutAndChangesNothing(boolean old) throws Exception {
    Prerequisites.requireCi("root, to be another user");
    store.compareAndSet(NAME, 0, "11");
    List<Path> open = new ArrayList<>(List.of(server.path().getParent(), server.path()));
    if (old) {
      open.addAll(List.of(directory(), text()));
    }
    for (Path path : open) {
      Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxrwxrwx"));
    }
    // That user cannot read the class path where it is.
    List<String> classes = new ArrayList<>();
    for (Class<?> type : List.of(Stores.class, Counter.class, org.slf4j.Logger.class)) {
      classes.add(
          Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString());
    }
    String script =
        "cp -r \"$@\" \"$0\"; chmod -R a+rX \"$0\"; exec setpriv --reuid=nobody --regid=nogroup --clear-groups java -cp \"$(printf %s: \"$0\"/*)\" "
            + Counter.class.getName()
            + " app 1 0";
    Path copies = Files.createDirectory(server.path().resolveSibling("classes"));
    List<String> command = new ArrayList<>(List.of("sh", "-ec", script, copies.toString()));
    command.addAll(classes);

    try (Child other = Child.start(command, server.variables())) {
      other.writeLine("go");
      assertThat(other.awaitExit(LIMIT)).isOne();
      assertThat(other.output())
          .contains(
              "the user nobody may not use", "belongs to root", "Run all members as one user");
    }
    assertThat(store.read(NAME)).contains(new Entry(1, "11"));
    assertThat(list(directory())).hasSize(2);
  }

  @Test
  void rootDoesNotLockTheOwnerOut() throws IOException {
    Prerequisites.requireCi("root");
    store.compareAndSet(NAME, 0, "first");
    Files.setOwner(
        directory(),
        directory()
            .getFileSystem()
            .getUserPrincipalLookupService()
            .lookupPrincipalByName("nobody"));

    store.compareAndSet(NAME, 1, "second");

    assertThat(Files.getOwner(text()).getName()).isEqualTo("nobody");
  }

  @Test
  void aHugeRecordIsRefusedUnread() throws Exception {
    store.compareAndSet(NAME, 0, "small");
    try (RandomAccessFile file = new RandomAccessFile(text().toFile(), "rw")) {
      file.setLength(100_000_000);
    }

    SmallHeap.assertRefusesRecord(server.variables());
  }

  private Path text() throws IOException {
    return list(directory()).stream()
        .filter(file -> file.toString().endsWith(".json"))
        .findFirst()
        .orElseThrow();
  }

  private static String modeOf(Path path) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
  }

  private Path directory() {
    return server.path().resolve("nuvec-app");
  }

  private static List<Path> list(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.sorted().toList();
    }
  }
}
