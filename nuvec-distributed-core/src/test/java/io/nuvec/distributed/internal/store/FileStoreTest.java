package io.nuvec.distributed.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.RosterStore.Entry;
import io.nuvec.distributed.support.SharedFolder;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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

  private Path directory() {
    return server.path().resolve("nuvec-app");
  }

  private static List<Path> list(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.sorted().toList();
    }
  }
}
