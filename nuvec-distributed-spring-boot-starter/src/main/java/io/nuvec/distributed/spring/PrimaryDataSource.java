package io.nuvec.distributed.spring;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Asks for connections as a transaction that writes would. A routing {@code DataSource} may send
 * everything else to a replica.
 */
final class PrimaryDataSource extends DelegatingDataSource {
  private PrimaryDataSource(DataSource target) {
    super(target);
  }

  static DataSource of(DataSource target) {
    return new PrimaryDataSource(target);
  }

  @Override
  public Connection getConnection() throws SQLException {
    return asWriter(
        () -> {
          Connection connection = super.getConnection();
          try {
            // A lazy proxy chooses its target when it is first used.
            connection.getMetaData();
            return connection;
          } catch (SQLException e) {
            try (connection) {
              throw e;
            }
          }
        });
  }

  @Override
  public boolean isWrapperFor(Class<?> type) throws SQLException {
    return asWriter(() -> super.isWrapperFor(type));
  }

  @Override
  public <T> T unwrap(Class<T> type) throws SQLException {
    return asWriter(() -> super.unwrap(type));
  }

  private interface Lookup<T> {
    T run() throws SQLException;
  }

  /** Only the store's own threads come here, and they are in no real transaction. */
  private static <T> T asWriter(Lookup<T> lookup) throws SQLException {
    TransactionSynchronizationManager.setActualTransactionActive(true);
    try {
      return lookup.run();
    } finally {
      TransactionSynchronizationManager.setActualTransactionActive(false);
    }
  }
}
