package io.nuvec.distributed.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.RosterStore.Entry;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import io.nuvec.distributed.support.ConnectionPools;
import io.nuvec.distributed.support.MariaDb;
import java.net.URI;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

class MariaDbStoreIT extends JdbcContract<MariaDb> {
  @Override
  MariaDb start() throws Exception {
    return MariaDb.start();
  }

  @Override
  ConnectionPools pools() {
    return server.pools();
  }

  @Override
  void storeHugeRecord() throws SQLException {
    execute("ALTER TABLE nuvec_roster MODIFY roster LONGTEXT NOT NULL");
    execute("UPDATE nuvec_roster SET roster = REPEAT('x', 100000000)");
  }

  @Test
  void aReadOnlyServerIsNamedUntilItTakesWritesAgain() throws Exception {
    execute("CREATE USER clerk");
    execute("GRANT ALL ON shop.* TO clerk");
    try (ConnectionPools clerks =
        new ConnectionPools(server.url("clerk").replace("createDatabaseIfNotExist=true&", ""))) {
      RosterStore clerk = clerks.store();
      clerk.compareAndSet(NAME, 0, "kept");
      // Time for the store to open its own connection.
      Thread.sleep(1000);
      execute("SET GLOBAL read_only = ON");
      try {
        assertIsReadOnly(clerk);
        assertIsReadOnly(clerks.store());
      } finally {
        execute("SET GLOBAL read_only = OFF");
      }
      assertThat(clerk.compareAndSet(NAME, 1, "next")).isTrue();
    }
  }

  @Test
  void aDriverThatSendsReadsToAReplicaSendsTheStoresToThePrimary() throws Exception {
    MariaDb replica = MariaDb.start();
    String both =
        server
            .url("root")
            .replace("mariadb:", "mariadb:replication:")
            .replace(
                "/shop",
                ","
                    + URI.create(replica.url("root").substring("jdbc:".length())).getAuthority()
                    + "/shop");
    try (replica;
        ConnectionPools split = new ConnectionPools(both)) {
      replica.open().compareAndSet(NAME, 0, "stale");
      store.compareAndSet(NAME, 0, "only on the primary");
      HikariDataSource pool = split.pool();
      pool.setReadOnly(true);

      assertThat(split.own(new JdbcRosterStore(pool)).read(NAME))
          .contains(new Entry(1, "only on the primary"));
    }
  }

  @Test
  void aBorrowedConnectionGoesBackInItsOwnMode() throws Exception {
    HikariDataSource pool = pools().pool();
    pool.setMaximumPoolSize(1);
    pools().own(new JdbcRosterStore(pool)).read(NAME);

    try (Connection connection = pool.getConnection();
        Statement query = connection.createStatement();
        ResultSet mode = query.executeQuery("SELECT @@sql_mode")) {
      assertThat(mode.next()).isTrue();
      assertThat(mode.getString(1)).doesNotContain("STRICT");
    }
  }
}
