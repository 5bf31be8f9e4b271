package io.nuvec.distributed.internal.store;

import com.zaxxer.hikari.HikariDataSource;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import io.nuvec.distributed.internal.config.FreePorts;
import io.nuvec.distributed.support.ConnectionPools;
import io.nuvec.distributed.support.StoreServer;
import java.sql.SQLException;
import java.util.Map;
import org.h2.tools.Server;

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
      return new JdbcRosterStore(pool);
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
