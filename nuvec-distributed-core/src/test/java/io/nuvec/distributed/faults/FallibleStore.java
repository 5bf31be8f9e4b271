package io.nuvec.distributed.faults;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.RosterStore.Entry;
import io.nuvec.distributed.internal.elastic.StoredRoster;
import io.nuvec.distributed.support.PostgreSql;
import io.nuvec.distributed.support.SharedFolder;
import io.nuvec.distributed.support.StoreServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;
import java.util.UUID;

/** A real store, and what an operator or an accident can do to the workers' record in it. */
abstract class FallibleStore implements AutoCloseable {
  private final StoreServer server;
  private final RosterStore client;

  private FallibleStore(StoreServer server) {
    this.server = server;
    client = server.open();
  }

  static FallibleStore folder() throws IOException {
    return new Folder(SharedFolder.start());
  }

  static FallibleStore postgreSql() throws Exception {
    return new Database(PostgreSql.start());
  }

  StoreServer server() {
    return server;
  }

  Optional<StoredRoster> roster() throws IOException {
    return StoredRoster.read(client, ElasticWorker.GROUP);
  }

  Entry backUp() throws IOException {
    return client.read(ElasticWorker.GROUP).orElseThrow();
  }

  abstract void restore(Entry backup) throws Exception;

  abstract void empty() throws Exception;

  abstract void setReadOnly(boolean readOnly) throws Exception;

  /** Another way to be read-only, if the store has one. It ends as the first does. */
  void becomeStandby() throws Exception {
    setReadOnly(true);
  }

  /** A pattern for the words in which an error names that cause. */
  abstract String readOnlyCause();

  @Override
  public void close() {
    server.close();
  }

  private static final class Folder extends FallibleStore {
    private final Path record;
    private final Path outside;

    Folder(SharedFolder folder) {
      super(folder);
      record = folder.path().resolve("nuvec-" + ElasticWorker.GROUP);
      outside = folder.path().getParent();
    }

    @Override
    void restore(Entry backup) throws IOException {
      Path copy = Files.createTempDirectory(outside, "backup");
      String write = backup.version() + "-" + UUID.randomUUID();
      Files.writeString(copy.resolve(write + ".json"), backup.text());
      Files.createFile(copy.resolve(write + ".current"));
      empty();
      Files.move(copy, record);
    }

    @Override
    void empty() throws IOException {
      Files.move(record, outside.resolve("lost-" + UUID.randomUUID()));
    }

    @Override
    void setReadOnly(boolean readOnly) throws IOException {
      Files.setPosixFilePermissions(
          record, PosixFilePermissions.fromString(readOnly ? "r-x------" : "rwx------"));
    }

    @Override
    String readOnlyCause() {
      return "may not read or write";
    }
  }

  private static final class Database extends FallibleStore {
    private final PostgreSql database;

    Database(PostgreSql database) {
      super(database);
      this.database = database;
    }

    @Override
    void restore(Entry backup) throws SQLException {
      execute(
          "UPDATE nuvec_roster SET version = %d, roster = $backup$%s$backup$"
              .formatted(backup.version(), backup.text()));
    }

    @Override
    void empty() throws SQLException {
      execute("DROP TABLE nuvec_roster");
    }

    @Override
    void setReadOnly(boolean readOnly) throws SQLException {
      execute(
          "ALTER SYSTEM SET default_transaction_read_only = " + readOnly,
          "SELECT pg_reload_conf()",
          "SELECT pg_promote() WHERE pg_is_in_recovery()");
    }

    @Override
    void becomeStandby() throws Exception {
      database.demote();
    }

    @Override
    String readOnlyCause() {
      return "read-only";
    }

    private void execute(String... statements) throws SQLException {
      try (Connection connection = DriverManager.getConnection(database.url("postgres"));
          Statement statement = connection.createStatement()) {
        for (String sql : statements) {
          statement.execute(sql);
        }
      }
    }
  }
}
