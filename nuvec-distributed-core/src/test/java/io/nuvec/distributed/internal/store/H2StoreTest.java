package io.nuvec.distributed.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.RosterStore.Entry;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.ConnectionPools;
import io.nuvec.distributed.support.StoreServer;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.h2.tools.Server;
import org.junit.jupiter.api.Test;

class H2StoreTest extends JdbcContract<H2StoreTest.H2> {
  @Override
  H2 start() throws SQLException {
    // H2's server has no option for its address, and would listen on all.
    System.setProperty("h2.bindAddress", "127.0.0.1");
    H2 database = new H2();
    database.resume();
    return database;
  }

  @Override
  ConnectionPools pools() {
    return server.pools;
  }

  @Test
  void twoFirstWritesIntoAHalfMadeTableHaveOneWinner() throws Exception {
    execute("CREATE ALIAS pause DETERMINISTIC FOR '%s.once'".formatted(Pause.class.getName()));
    RosterStore onlooker = pools().own(new JdbcRosterStore(pools().pool(), false));
    Queue<Boolean> written = new ConcurrentLinkedQueue<>();
    Callable<?> write =
        () -> {
          await()
              .pollInterval(Duration.ofMillis(5))
              .ignoreExceptionsInstanceOf(IOException.class)
              .until(() -> onlooker.read(NAME), anyAnswer -> true);
          return written.add(pools().store().compareAndSet(NAME, 0, "first"));
        };
    Callable<?> createSlowly =
        () -> {
          // H2 works this out after it has shown the table, and before it adds the key.
          String column = "slow INT GENERATED ALWAYS AS (pause())";
          execute(documentedTable().replaceFirst("\\(", "(" + column + ","));
          return null;
        };
    together(List.of(createSlowly, write, write));
    assertThat(written).containsExactlyInAnyOrder(true, false);
  }

  /** H2 takes this view for unchanged, as it does a table for a moment after a commit. */
  @Test
  void noReadComesFromTheCacheOfResults() throws Exception {
    execute(
        "CREATE ALIAS IF NOT EXISTS property DETERMINISTIC FOR 'java.lang.Long.getLong(java.lang.String)'");
    execute(
        "CREATE TABLE settings AS SELECT '%s' AS group_key, 'h2.test.version' AS setting"
            .formatted(RecordKey.of(NAME)));
    execute(
        "CREATE VIEW nuvec_roster AS SELECT group_key, property(setting) AS version, '' AS roster"
            + " FROM settings");
    try (HikariDataSource pool = pools().pool()) {
      pool.setMaximumPoolSize(1);
      RosterStore reader = pools().own(new JdbcRosterStore(pool));
      for (long version = 1; version <= 3; version++) {
        System.setProperty("h2.test.version", Long.toString(version));
        assertThat(reader.read(NAME)).contains(new Entry(version, ""));
      }
    } finally {
      System.clearProperty("h2.test.version");
      execute("DROP TABLE settings CASCADE");
    }
  }

  @Override
  void storeHugeRecord() throws SQLException {
    execute("UPDATE nuvec_roster SET roster = REPEAT('x', 100000000)");
  }

  /** A function for H2, which holds up the making of a table and none of the writes to it. */
  public static final class Pause {
    private static final AtomicBoolean isFirst = new AtomicBoolean(true);

    public static int once() throws InterruptedException {
      Thread.sleep(isFirst.getAndSet(false) ? 500 : 0);
      return 0;
    }

    private Pause() {}
  }

  /** A database in this JVM's memory, which other processes reach over loopback. */
  static final class H2 implements StoreServer {
    private final int port = FreePorts.next();
    private final String url = "jdbc:h2:tcp://127.0.0.1:" + port + "/mem:rosters;DB_CLOSE_DELAY=-1";
    private final ConnectionPools pools = new ConnectionPools(url);
    private Server server;

    @Override
    public Map<String, String> variables() {
      return Map.of(STORE, "jdbc", JDBC_URL, url);
    }

    @Override
    public RosterStore open() {
      HikariDataSource pool = pools.pool();
      // Or the outage would take the store's whole time limit.
      pool.setConnectionTimeout(3000);
      return pools.own(new JdbcRosterStore(pool));
    }

    @Override
    public void stop() {
      server.stop();
    }

    @Override
    public void resume() throws SQLException {
      server = Server.createTcpServer("-tcpPort", "" + port, "-tcpDaemon", "-ifNotExists").start();
    }

    @Override
    public void close() {
      pools.close();
      stop();
    }
  }
}
