package io.nuvec.distributed.elastic.jdbc;

import io.nuvec.distributed.internal.store.StoreCalls;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.Deque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection that is set up for the store. It goes back as it came, since not every pool resets
 * it.
 */
final class Session implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Session.class);
  private static final int PING_SECONDS = 2;

  private final Connection connection;
  private final Deque<Undo> undo = new ArrayDeque<>();
  private Dialect dialect = Dialect.OTHER;

  private interface Undo {
    void run() throws SQLException;
  }

  private Session(Connection connection) {
    this.connection = connection;
    undo.push(connection::close);
  }

  /** Takes the connection over, and closes it if it is of no use. */
  static Session open(Connection connection, RosterTable table) throws SQLException, IOException {
    Session session = new Session(connection);
    try {
      session.setUp();
      table.requireWritable(session);
      return session;
    } catch (SQLException | IOException | RuntimeException e) {
      session.close();
      throw e;
    }
  }

  Connection connection() {
    return connection;
  }

  Dialect dialect() {
    return dialect;
  }

  boolean isAlive() {
    try {
      return connection.isValid(PING_SECONDS);
    } catch (SQLException closedByItsPool) {
      return false;
    }
  }

  private void setUp() throws SQLException {
    boolean autoCommit = connection.getAutoCommit();
    connection.setAutoCommit(true);
    undo.push(() -> connection.setAutoCommit(autoCommit));
    // Drivers and proxies that split reads from writes choose the server by this.
    if (connection.isReadOnly()) {
      connection.setReadOnly(false);
      undo.push(() -> connection.setReadOnly(true));
    }
    limitWaits();
    dialect = Dialect.of(connection);
    if (dialect == Dialect.MYSQL) {
      forbidTruncation();
    }
  }

  /** Frees the connection from a server that has gone silent. */
  private void limitWaits() throws SQLException {
    try {
      int before = connection.getNetworkTimeout();
      connection.setNetworkTimeout(Runnable::run, (int) StoreCalls.LIMIT.toMillis());
      undo.push(() -> connection.setNetworkTimeout(Runnable::run, before));
    } catch (SQLFeatureNotSupportedException embedded) {
      // It has no network to wait for.
    }
  }

  /** Outside a strict mode, MySQL cuts a text down to its column and reports success. */
  private void forbidTruncation() throws SQLException {
    try (Statement query = connection.createStatement();
        ResultSet row = query.executeQuery("SELECT @@SESSION.sql_mode")) {
      String before = row.next() ? row.getString(1) : "";
      setSqlMode(before.isEmpty() ? "STRICT_ALL_TABLES" : before + ",STRICT_ALL_TABLES");
      undo.push(() -> setSqlMode(before));
    }
  }

  private void setSqlMode(String mode) throws SQLException {
    try (PreparedStatement set = connection.prepareStatement("SET SESSION sql_mode = ?")) {
      set.setString(1, mode);
      set.execute();
    }
  }

  @Override
  public void close() {
    while (!undo.isEmpty()) {
      try {
        undo.pop().run();
      } catch (SQLException | RuntimeException e) {
        log.debug("The store's connection had broken before it was closed", e);
      }
    }
  }
}
