package io.nuvec.distributed.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.RosterStore.Entry;
import io.nuvec.distributed.support.ConnectionPools;
import io.nuvec.distributed.support.PostgreSql;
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

  @Test
  void aServerThatIsFrozenDoesNotHangACall() throws Exception {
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
