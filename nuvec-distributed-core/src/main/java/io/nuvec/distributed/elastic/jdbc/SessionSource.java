package io.nuvec.distributed.elastic.jdbc;

import io.nuvec.distributed.internal.util.Threads;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens sessions, and finds out how one can be kept at no harm to the application: outside its pool
 * if that is HikariCP, or else from the pool, if that leaves it two connections.
 */
final class SessionSource {
  private static final Logger log = LoggerFactory.getLogger(SessionSource.class);
  private static final Duration LOAN_PATIENCE = Duration.ofMillis(500);

  private final DataSource dataSource;
  private final RosterTable table;
  private volatile @Nullable HikariBypass bypass;
  private volatile boolean poolHasSpare;
  private final AtomicLong renewalsWithoutSpare = new AtomicLong();

  SessionSource(DataSource dataSource, RosterTable table) {
    this.dataSource = dataSource;
    this.table = table;
  }

  /** A session, and whether it may be kept after its call. */
  record Opened(Session session, boolean mayKeep) {}

  /** For a call that has found none kept. */
  Opened open() throws SQLException, IOException {
    HikariBypass outside = bypass;
    if (outside != null) {
      try {
        return new Opened(Session.open(outside.connect(), table), true);
      } catch (SQLException e) {
        if (Dialect.isUnreachable(e)) {
          throw e;
        }
        log.debug("The database admits no connection besides the pool's", e);
      }
    }
    boolean mayKeep = poolHasSpare;
    return new Opened(Session.open(dataSource.getConnection(), table), mayKeep);
  }

  /**
   * Empty if the application cannot do without it. This waits for the pool, so no call may wait for
   * this.
   */
  Optional<Session> openToKeep() throws SQLException, IOException {
    Optional<Connection> connection = connectOutsidePool();
    if (connection.isEmpty()) {
      bypass = null;
      connection = borrowSpare();
    }
    return connection.isEmpty()
        ? Optional.empty()
        : Optional.of(Session.open(connection.get(), table));
  }

  private Optional<Connection> connectOutsidePool() throws SQLException {
    Optional<HikariBypass> found = findBypass();
    if (found.isEmpty()) {
      return Optional.empty();
    }
    List<String> place;
    try (Connection lent = dataSource.getConnection()) {
      place = HikariBypass.placeOf(lent);
    }
    Connection own = null;
    try {
      own = found.get().connect();
      if (HikariBypass.placeOf(own).equals(place)) {
        bypass = found.get();
        poolHasSpare = false;
        return Optional.of(own);
      }
    } catch (SQLException e) {
      log.debug("The database admits no connection besides the pool's", e);
    }
    close(own);
    return Optional.empty();
  }

  private Optional<HikariBypass> findBypass() {
    try {
      return HikariBypass.of(dataSource);
    } catch (SQLException | RuntimeException | LinkageError notHikari) {
      return Optional.empty();
    }
  }

  /** No standard call gives a pool's size, so see whether it lends three at once. */
  private Optional<Connection> borrowSpare() {
    // Finding that a pool is small empties it for a moment, so ask ever more rarely.
    if (!poolHasSpare && Long.bitCount(renewalsWithoutSpare.incrementAndGet()) != 1) {
      return Optional.empty();
    }
    Optional<Connection> spare = borrowSoon();
    if (spare.isEmpty() || poolHasSpare) {
      return spare;
    }
    Optional<Connection> second = borrowSoon();
    Optional<Connection> third = second.flatMap(held -> borrowSoon());
    second.ifPresent(SessionSource::close);
    third.ifPresent(SessionSource::close);
    if (third.isEmpty()) {
      close(spare.get());
      return Optional.empty();
    }
    poolHasSpare = true;
    return spare;
  }

  private Optional<Connection> borrowSoon() {
    CompletableFuture<Optional<Connection>> loan = new CompletableFuture<>();
    Threads.start(
        "nuvec-store",
        () -> {
          Connection lent = null;
          try {
            lent = dataSource.getConnection();
            // A lazy proxy borrows only when it is used.
            lent.getMetaData();
            if (loan.complete(Optional.of(lent))) {
              return;
            }
          } catch (SQLException | RuntimeException e) {
            log.debug("The pool has no connection to spare", e);
          }
          close(lent);
        });
    return loan.completeOnTimeout(Optional.empty(), LOAN_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  private static void close(@Nullable Connection connection) {
    try {
      if (connection != null) {
        connection.close();
      }
    } catch (SQLException e) {
      log.debug("A connection failed to close", e);
    }
  }
}
