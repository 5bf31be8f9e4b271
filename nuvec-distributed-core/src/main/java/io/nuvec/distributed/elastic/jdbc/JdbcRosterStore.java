package io.nuvec.distributed.elastic.jdbc;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.store.StoreCalls;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import javax.sql.DataSource;

/**
 * Keeps each group's record in a row of a table, by default {@code nuvec_roster}.
 *
 * <p>A call runs on a thread of its own and commits each statement by itself. So it never joins a
 * transaction of the application's, and a frozen process holds no lock. A call that has no answer
 * within 10 seconds throws.
 *
 * <p>It needs the primary, also for reading. So it turns off its connection's read-only flag, by
 * which drivers and proxies choose a server, and under Spring it asks a routing {@code DataSource}
 * as a transaction that writes would. After an error each call connects anew, which follows a
 * failover. On MySQL and MariaDB, a store that may create its table also widens a column that is
 * too short.
 *
 * <p>Beside a HikariCP pool, its connection is opened with the pool's settings, unless that is
 * refused or would give another URL, user or schema. From any other pool it is borrowed: kept if
 * the pool can lend three at once, where leak detection set below a minute may report it, and else
 * taken for each call. It is replaced every 30 seconds.
 *
 * <p>The store keeps one connection between calls, so that it never waits for a busy pool. It lets
 * go of that on {@link #release}, or a few minutes after its last call.
 */
public final class JdbcRosterStore implements RosterStore {
  private final RosterTable table;
  private final KeptSession session;
  private final StoreCalls calls = new StoreCalls(toString());

  /** Creates a store that makes its table when it finds none. This does not connect yet. */
  public JdbcRosterStore(DataSource dataSource) {
    this(dataSource, true);
  }

  /** Creates a store that makes a missing table only if told to. This does not connect yet. */
  public JdbcRosterStore(DataSource dataSource, boolean createTable) {
    this(dataSource, "nuvec_roster", createTable);
  }

  /**
   * Creates a store on a table of another name. This does not connect yet.
   *
   * @param table as SQL writes it, such as {@code roster} or {@code ops.roster}
   * @throws IllegalArgumentException if that is anything but a table's name
   */
  public JdbcRosterStore(DataSource dataSource, String table, boolean createTable) {
    Objects.requireNonNull(dataSource, "dataSource");
    this.table = new RosterTable(Objects.requireNonNull(table, "table"), createTable);
    session = new KeptSession(new SessionSource(dataSource, this.table), KeptSession.RENEWAL);
  }

  @Override
  public Optional<Entry> read(String name) throws IOException {
    return calls.run(() -> session.call(open -> table.read(open, name)));
  }

  @Override
  public boolean compareAndSet(String name, long version, String text) throws IOException {
    return calls.run(() -> session.call(open -> table.compareAndSet(open, name, version, text)));
  }

  @Override
  public void release() {
    session.release();
  }

  @Override
  public String toString() {
    return "the store jdbc";
  }
}
