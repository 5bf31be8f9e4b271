package io.nuvec.distributed.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.zaxxer.hikari.HikariDataSource;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.RosterStore.Entry;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import io.nuvec.distributed.support.ConnectionPools;
import io.nuvec.distributed.support.PostgreSql;
import io.nuvec.distributed.support.Prerequisites;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class PostgreSqlStoreIT extends JdbcContract<PostgreSql> {
  @Override
  PostgreSql start() throws Exception {
    return PostgreSql.start();
  }

  @Override
  ConnectionPools pools() {
    return server.pools();
  }

  @Override
  void storeHugeRecord() throws SQLException {
    execute("UPDATE nuvec_roster SET roster = REPEAT('x', 100000000)");
  }

  @Test
  void aLatin1DatabaseKeepsChineseIds() throws Exception {
    execute("CREATE DATABASE western ENCODING 'LATIN1' TEMPLATE template0");
    try (ConnectionPools western =
        new ConnectionPools(server.url("postgres").replace("/postgres?", "/western?"))) {
      assertThat(western.store().compareAndSet(NAME, 0, MEMBERS_1024)).isTrue();
      assertThat(western.store().read(NAME)).contains(new Entry(1, MEMBERS_1024));
    }
  }

  @Test
  void aStandbyIsNamedUntilItIsPromoted() throws Exception {
    store.compareAndSet(NAME, 0, "kept");
    // Time for the store to open its own connection. The pool's would be stale.
    Thread.sleep(1000);
    server.demote();
    try {
      assertIsReadOnly(store);
      assertIsReadOnly(server.open());
      assertIsReadOnly(new JdbcRosterStore(pools().pool(), "not_made_yet", true));
    } finally {
      execute("SELECT pg_promote()");
    }
    assertThat(store.compareAndSet(NAME, 1, "next")).isTrue();
  }

  @Test
  void aUserWithNoConnectionBesidesThePoolsBorrowsThat() throws Exception {
    execute(
        "CREATE USER frugal CONNECTION LIMIT 1; "
            + OLD_TABLE
            + "; GRANT ALL ON nuvec_roster TO frugal");
    try (ConnectionPools frugal = new ConnectionPools(server.url("frugal"))) {
      HikariDataSource pool = frugal.pool();
      pool.setMaximumPoolSize(1);
      RosterStore borrower = frugal.own(new JdbcRosterStore(pool));
      for (int version = 0; version < 10; version++) {
        assertThat(borrower.compareAndSet(NAME, version, "text")).isTrue();
        Thread.sleep(50);
      }
    }
  }

  @Test
  void aServerThatIsFrozenDoesNotHangACall() throws Exception {
    Prerequisites.requireFullRun();
    store.compareAndSet(NAME, 0, "kept");
    server.signalAll("STOP");
    try {
      assertCallsFail();
    } finally {
      server.signalAll("CONT");
    }
    assertRecovers(new Entry(1, "kept"));
  }

  @Test
  void aUserThatMayNotMakeTablesNeedsOnlyTheDocumentedRights() throws Exception {
    execute("CREATE USER clerk; REVOKE CREATE ON SCHEMA public FROM PUBLIC");
    try (ConnectionPools clerks = new ConnectionPools(server.url("clerk"))) {
      RosterStore clerk = clerks.store();
      assertThatIOException()
          .isThrownBy(() -> clerk.read(NAME))
          .withMessageContainingAll("permission denied for schema", "CREATE TABLE nuvec_roster");

      execute(documentedTable() + "GRANT SELECT, INSERT, UPDATE ON nuvec_roster TO clerk");
      assertThat(clerk.compareAndSet(NAME, 0, "first")).isTrue();
      assertThat(clerk.compareAndSet(NAME, 1, "second")).isTrue();
    }
  }
}
