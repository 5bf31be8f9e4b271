package io.nuvec.distributed.support;

import com.zaxxer.hikari.HikariDataSource;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The pools that a test has opened to one database, as an application would have them. */
public final class ConnectionPools implements AutoCloseable {
  private final String url;
  private final List<HikariDataSource> pools = new CopyOnWriteArrayList<>();
  private final List<RosterStore> stores = new CopyOnWriteArrayList<>();

  public ConnectionPools(String url) {
    this.url = url;
  }

  /** It connects when first used, and can be configured until then. */
  static HikariDataSource of(String url) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    pool.setMaximumPoolSize(2);
    pool.setMinimumIdle(0);
    return pool;
  }

  public HikariDataSource pool() {
    HikariDataSource pool = of(url);
    pools.add(pool);
    return pool;
  }

  public RosterStore store() {
    return own(new JdbcRosterStore(pool()));
  }

  /** Releases the store when the pools are closed. */
  public RosterStore own(RosterStore store) {
    stores.add(store);
    return store;
  }

  @Override
  public void close() {
    stores.forEach(RosterStore::release);
    stores.clear();
    pools.forEach(HikariDataSource::close);
    pools.clear();
  }
}
