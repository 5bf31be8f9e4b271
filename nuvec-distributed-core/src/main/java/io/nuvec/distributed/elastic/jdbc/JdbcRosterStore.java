package io.nuvec.distributed.elastic.jdbc;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.store.RecordKey;
import io.nuvec.distributed.internal.store.StoreCalls;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.DataSource;

/**
 * Keeps each group's record in a row of the table {@code nuvec_roster}.
 *
 * <p>A call borrows a connection on a thread of its own and commits each statement by itself. So it
 * never joins a transaction of the application's, and a frozen process holds no lock. A call that
 * has no answer within 10 seconds throws.
 */
public final class JdbcRosterStore implements RosterStore {
  private static final String CREATE =
      "CREATE TABLE nuvec_roster (group_key VARCHAR(63) NOT NULL PRIMARY KEY,"
          + " version BIGINT NOT NULL, roster TEXT NOT NULL)";
  private static final String SELECT =
      "SELECT version, roster FROM nuvec_roster WHERE group_key = ? AND version > ?";
  private static final String INSERT =
      "INSERT INTO nuvec_roster (version, roster, group_key) VALUES (?, ?, ?)";
  private static final String UPDATE =
      "UPDATE nuvec_roster SET version = ?, roster = ? WHERE group_key = ? AND version = ?";

  // An SQLSTATE, or the start of one.
  private static final String CONSTRAINT_VIOLATED = "23";
  private static final String SERIALIZATION_FAILURE = "40001";
  private static final String MISSING_OR_DENIED = "42";

  private static final int ATTEMPTS = 10;

  /** Below every version, and new in each query, so that no cache answers it. H2's can be stale. */
  private static final AtomicLong floor = new AtomicLong(Long.MIN_VALUE);

  private final DataSource dataSource;
  private final boolean createTable;
  private final StoreCalls calls = new StoreCalls(toString());

  /** Creates a store that makes its table when it finds none. This does not connect yet. */
  public JdbcRosterStore(DataSource dataSource) {
    this(dataSource, true);
  }

  /** Creates a store that makes a missing table only if told to. This does not connect yet. */
  public JdbcRosterStore(DataSource dataSource, boolean createTable) {
    this.dataSource = Objects.requireNonNull(dataSource, "dataSource");
    this.createTable = createTable;
  }

  @Override
  public Optional<Entry> read(String name) throws IOException {
    return call(connection -> select(connection, name));
  }

  @Override
  public boolean compareAndSet(String name, long version, String text) throws IOException {
    return call(
        connection -> {
          if (version == 0 && createTable) {
            // H2 shows a new table before it has its key, and can lose a row that is written then.
            // A second CREATE waits for the first to finish.
            tryToCreateTable(connection);
          }
          return write(connection, name, version, text);
        });
  }

  private static Optional<Entry> select(Connection connection, String name) throws SQLException {
    try (PreparedStatement select = connection.prepareStatement(SELECT)) {
      select.setString(1, RecordKey.of(name));
      select.setLong(2, floor.incrementAndGet());
      try (ResultSet row = select.executeQuery()) {
        if (!row.next()) {
          return Optional.empty();
        }
        return Optional.of(new Entry(row.getLong(1), row.getString(2)));
      }
    }
  }

  private static boolean write(Connection connection, String name, long version, String text)
      throws SQLException {
    try (PreparedStatement write = connection.prepareStatement(version == 0 ? INSERT : UPDATE)) {
      write.setLong(1, version + 1);
      write.setString(2, text);
      write.setString(3, RecordKey.of(name));
      if (version != 0) {
        write.setLong(4, version);
      }
      return write.executeUpdate() == 1;
    } catch (SQLException e) {
      if (version == 0 && is(e, CONSTRAINT_VIOLATED) && select(connection, name).isPresent()) {
        return false;
      }
      throw e;
    }
  }

  private interface Work<T> {
    T on(Connection connection) throws SQLException;
  }

  private <T> T call(Work<T> work) throws IOException {
    return calls.run(
        () -> {
          try (Connection connection = dataSource.getConnection();
              Restore autoCommit = useAutoCommit(connection);
              Restore timeout = limitWaits(connection)) {
            return withTable(connection, work);
          }
        });
  }

  private <T> T withTable(Connection connection, Work<T> work) throws SQLException, IOException {
    SQLException reason;
    try {
      return untilNotRolledBack(connection, work);
    } catch (SQLException e) {
      if (!is(e, MISSING_OR_DENIED)) {
        throw e;
      }
      reason = e;
    }
    if (createTable) {
      // No matter if another replica has just made it, which the work will show.
      tryToCreateTable(connection).ifPresent(reason::addSuppressed);
      try {
        return untilNotRolledBack(connection, work);
      } catch (SQLException e) {
        if (!is(e, MISSING_OR_DENIED)) {
          throw e;
        }
      }
    }
    StringBuilder message = new StringBuilder("it cannot use its table: " + reason.getMessage());
    for (Throwable creating : reason.getSuppressed()) {
      message.append(". Nor can it make one: ").append(creating.getMessage());
    }
    throw new IOException(
        message + ". Grant SELECT, INSERT and UPDATE on the table that this makes: " + CREATE,
        reason);
  }

  /** Returns why it could not. */
  private static Optional<SQLException> tryToCreateTable(Connection connection) {
    try (Statement create = connection.createStatement()) {
      create.execute(CREATE);
      return Optional.empty();
    } catch (SQLException e) {
      return Optional.of(e);
    }
  }

  /** Above READ COMMITTED, the loser of a race is rolled back where it would have found no row. */
  private static <T> T untilNotRolledBack(Connection connection, Work<T> work) throws SQLException {
    for (int attempt = 1; ; attempt++) {
      try {
        return work.on(connection);
      } catch (SQLException e) {
        if (!is(e, SERIALIZATION_FAILURE) || attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  private static boolean is(SQLException e, String state) {
    return e.getSQLState() != null && e.getSQLState().startsWith(state);
  }

  /** Gives a connection back as it came, since not every pool resets it. */
  private interface Restore extends AutoCloseable {
    @Override
    void close() throws SQLException;
  }

  private static Restore useAutoCommit(Connection connection) throws SQLException {
    boolean before = connection.getAutoCommit();
    connection.setAutoCommit(true);
    return () -> connection.setAutoCommit(before);
  }

  /** Frees the pool's connection from a server that has gone silent. */
  private static Restore limitWaits(Connection connection) throws SQLException {
    try {
      int before = connection.getNetworkTimeout();
      connection.setNetworkTimeout(Runnable::run, (int) StoreCalls.LIMIT.toMillis());
      return () -> connection.setNetworkTimeout(Runnable::run, before);
    } catch (SQLFeatureNotSupportedException embedded) {
      return () -> {};
    }
  }

  @Override
  public String toString() {
    return "the store jdbc";
  }
}
