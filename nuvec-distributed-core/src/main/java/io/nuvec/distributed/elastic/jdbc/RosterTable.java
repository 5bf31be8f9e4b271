package io.nuvec.distributed.elastic.jdbc;

import io.nuvec.distributed.elastic.RosterStore.Entry;
import io.nuvec.distributed.internal.store.RecordKey;
import io.nuvec.distributed.internal.store.RecordSize;
import java.io.IOException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/** The statements on the table, each of which commits by itself. */
final class RosterTable {
  private static final String PART =
      "([\\p{L}_][\\p{L}\\d_$]*|\"[\\p{L}\\d_$ -]+\"|`[\\p{L}\\d_$ -]+`)";
  private static final Pattern NAME = Pattern.compile(PART + "(\\." + PART + "){0,2}");
  private static final int ATTEMPTS = 10;

  /** Below every version, and new in each query, so that no cache answers it. H2's can be stale. */
  private static final AtomicLong floor = new AtomicLong(Long.MIN_VALUE);

  private final String table;
  private final boolean mayCreate;

  RosterTable(String table, boolean mayCreate) {
    if (!NAME.matcher(table).matches()) {
      throw new IllegalArgumentException(
          ("'%s' is no table name. Write TABLE or SCHEMA.TABLE in letters, digits and underscores, and"
                  + " put SQL's quotes round a part that has a hyphen or a space.")
              .formatted(table));
    }
    this.table = table;
    this.mayCreate = mayCreate;
  }

  /** A standby answers reads, but from the past. So try an update that matches no row. */
  void requireWritable(Session session) throws IOException {
    Optional<SQLException> failure =
        tryTo(session, "UPDATE " + table + " SET version = version WHERE 1 = 0");
    if (failure.isPresent()) {
      failIfReadOnly(session, failure.get());
    }
  }

  Optional<Entry> read(Session session, String name) throws SQLException, IOException {
    return withTable(session, () -> select(session, name));
  }

  boolean compareAndSet(Session session, String name, long version, String text)
      throws SQLException, IOException {
    String column = ColumnText.encode(text);
    RecordSize.checkNew(column.length());
    if (version == 0 && mayCreate) {
      // H2 shows a new table before it has its key, and can lose a row that is written then.
      // A second CREATE waits for the first to finish.
      tryTo(session, definition(session));
    }
    if (withTable(session, () -> withRoom(session, () -> write(session, name, version, column)))) {
      return true;
    }
    if (read(session, name).map(Entry::version).orElse(0L) == version) {
      throw new IOException(
          "its reads come from a replica that lags: the database refused a write from the version that"
              + " they still show. Give the store a DataSource that reaches only the primary");
    }
    return false;
  }

  /** The database leaves out a text that is too large, since drivers fetch a row whole. */
  private Optional<Entry> select(Session session, String name) throws SQLException, IOException {
    String sql =
        "SELECT version, %1$s(roster), CASE WHEN %1$s(roster) <= %2$s THEN roster END FROM %3$s WHERE group_key = ? AND version > ?"
            .formatted(session.dialect().lengthFunction, RecordSize.LIMIT, table);
    try (PreparedStatement select = session.connection().prepareStatement(sql)) {
      select.setString(1, RecordKey.of(name));
      select.setLong(2, floor.incrementAndGet());
      try (ResultSet row = select.executeQuery()) {
        if (!row.next()) {
          return Optional.empty();
        }
        long version = row.getLong(1);
        RecordSize.checkStored(row.getLong(2));
        String column = Objects.requireNonNullElse(row.getString(3), "");
        return Optional.of(new Entry(version, ColumnText.decode(column)));
      }
    }
  }

  private boolean write(Session session, String name, long version, String column)
      throws SQLException {
    String sql =
        version == 0
            ? "INSERT INTO " + table + " (version, roster, group_key) VALUES (?, ?, ?)"
            : "UPDATE "
                + table
                + " SET version = ?, roster = ? WHERE group_key = ? AND version = ?";
    try (PreparedStatement write = session.connection().prepareStatement(sql)) {
      write.setLong(1, version + 1);
      write.setString(2, column);
      write.setString(3, RecordKey.of(name));
      if (version != 0) {
        write.setLong(4, version);
      }
      return write.executeUpdate() == 1;
    } catch (SQLException e) {
      if (version == 0 && session.dialect().isDuplicate(e)) {
        return false;
      }
      throw e;
    }
  }

  private interface Work<T> {
    T run() throws SQLException, IOException;
  }

  /** Makes the table if the work finds none. */
  private <T> T withTable(Session session, Work<T> work) throws SQLException, IOException {
    SQLException reason;
    try {
      return untilNotRolledBack(work);
    } catch (SQLException e) {
      reason = requireMissingOrDenied(session, e);
    }
    String message = "it cannot use its table: " + reason.getMessage();
    if (mayCreate) {
      // No matter if another replica has just made it, which the work will show.
      Optional<SQLException> creating = tryTo(session, definition(session));
      try {
        return untilNotRolledBack(work);
      } catch (SQLException e) {
        requireMissingOrDenied(session, e);
      }
      if (creating.isPresent()) {
        failIfReadOnly(session, creating.get());
        message += ". Nor can it make one: " + creating.get().getMessage();
      }
    }
    throw new IOException(
        message
            + ". Grant SELECT, INSERT and UPDATE on the table that this makes: "
            + definition(session),
        reason);
  }

  private static SQLException requireMissingOrDenied(Session session, SQLException e)
      throws SQLException, IOException {
    failIfReadOnly(session, e);
    if (!session.dialect().isMissingOrDenied(e)) {
      throw e;
    }
    return e;
  }

  /** Widens a TEXT of MySQL's once a record outgrows it. */
  private <T> T withRoom(Session session, Work<T> write) throws SQLException, IOException {
    try {
      return write.run();
    } catch (SQLException e) {
      if (!Dialect.isTooLong(e)) {
        throw e;
      }
      String type = session.dialect().textType;
      String remedy = "Give it the type " + type;
      if (session.dialect() == Dialect.MYSQL) {
        String widen = "ALTER TABLE %s MODIFY roster %s NOT NULL".formatted(table, type);
        if (mayCreate && tryTo(session, widen).isEmpty()) {
          return write.run();
        }
        remedy = "Run " + widen;
      }
      throw new IOException(
          "the column roster of %s is too small for the record. %s".formatted(table, remedy), e);
    }
  }

  /** Above READ COMMITTED, the loser of a race is rolled back where it would have found no row. */
  private static <T> T untilNotRolledBack(Work<T> work) throws SQLException, IOException {
    for (int attempt = 1; ; attempt++) {
      try {
        return work.run();
      } catch (SQLException e) {
        if (!Dialect.isRolledBack(e) || attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  private String definition(Session session) {
    return "CREATE TABLE %s (group_key VARCHAR(63) NOT NULL PRIMARY KEY, version %s NOT NULL, roster %s NOT NULL)"
        .formatted(table, session.dialect().versionType, session.dialect().textType);
  }

  /** The words are the same for every statement and connection, so that a log says them once. */
  private static void failIfReadOnly(Session session, SQLException e) throws IOException {
    if (session.dialect().isReadOnly(e)) {
      throw new IOException(
          "the database is read-only, or is a standby. Give the store a DataSource that reaches the primary",
          e);
    }
  }

  /** Returns why it could not. */
  private static Optional<SQLException> tryTo(Session session, String sql) {
    try (Statement statement = session.connection().createStatement()) {
      statement.execute(sql);
      return Optional.empty();
    } catch (SQLException e) {
      return Optional.of(e);
    }
  }
}
