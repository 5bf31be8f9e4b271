package io.nuvec.distributed.elastic.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.DriverDataSource;
import com.zaxxer.hikari.util.PropertyElf;
import com.zaxxer.hikari.util.UtilityElf;
import io.nuvec.distributed.internal.store.StoreCalls;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.sql.DataSource;

/**
 * Connects as a HikariCP pool would, but outside it. Such a connection never waits for the pool,
 * takes none of its places, and is no leak to it. No other class touches that optional library.
 */
final class HikariBypass {
  private final HikariDataSource pool;
  private final DataSource driver;

  private HikariBypass(HikariDataSource pool) throws SQLException {
    this.pool = pool;
    if (pool.getDataSource() != null) {
      driver = pool.getDataSource();
    } else if (pool.getDataSourceClassName() != null) {
      driver = UtilityElf.createInstance(pool.getDataSourceClassName(), DataSource.class);
      PropertyElf.setTargetFromProperties(driver, pool.getDataSourceProperties());
      driver.setLoginTimeout((int) StoreCalls.LIMIT.toSeconds());
    } else {
      driver =
          new DriverDataSource(
              pool.getJdbcUrl(),
              pool.getDriverClassName(),
              pool.getDataSourceProperties(),
              pool.getUsername(),
              pool.getPassword());
    }
  }

  /** Empty if this is no such pool, nor a wrapper of one. */
  static Optional<HikariBypass> of(DataSource source) throws SQLException {
    return source.isWrapperFor(HikariDataSource.class)
        ? Optional.of(new HikariBypass(source.unwrap(HikariDataSource.class)))
        : Optional.empty();
  }

  /** What decides which table a name means. A wrapper of the pool may change any of it. */
  static List<String> placeOf(Connection connection) throws SQLException {
    DatabaseMetaData server = connection.getMetaData();
    return Stream.of(
            server.getURL(), server.getUserName(), connection.getCatalog(), connection.getSchema())
        .map(String::valueOf)
        .toList();
  }

  /** Asks for the credentials each time, since they may be rotated. */
  Connection connect() throws SQLException {
    String user = pool.getUsername();
    Connection connection =
        user == null ? driver.getConnection() : driver.getConnection(user, pool.getPassword());
    try {
      if (pool.getCatalog() != null) {
        connection.setCatalog(pool.getCatalog());
      }
      if (pool.getSchema() != null) {
        connection.setSchema(pool.getSchema());
      }
      if (pool.getConnectionInitSql() != null) {
        try (Statement init = connection.createStatement()) {
          init.execute(pool.getConnectionInitSql());
        }
      }
      return connection;
    } catch (SQLException e) {
      try (connection) {
        throw e;
      }
    }
  }
}
