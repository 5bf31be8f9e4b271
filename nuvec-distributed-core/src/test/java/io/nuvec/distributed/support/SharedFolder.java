package io.nuvec.distributed.support;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.store.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The folder of a {@code file:} store. In an outage, a plain file stands in its place. */
public final class SharedFolder implements StoreServer {
  private final TemporaryFolder parent = TemporaryFolder.create();
  private final Path folder = Files.createDirectory(parent.path().resolve("rosters"));
  private final Path away = parent.path().resolve("away");

  private SharedFolder() throws IOException {}

  public static SharedFolder start() throws IOException {
    return new SharedFolder();
  }

  public Path path() {
    return folder;
  }

  @Override
  public Map<String, String> variables() {
    return Map.of(STORE, "file:" + folder);
  }

  @Override
  public RosterStore open() {
    return Stores.open("file:" + folder);
  }

  @Override
  public void stop() throws IOException {
    Files.move(folder, away);
    Files.createFile(folder);
  }

  @Override
  public void resume() throws IOException {
    Files.delete(folder);
    Files.move(away, folder);
  }

  @Override
  public void close() {
    parent.close();
  }
}
