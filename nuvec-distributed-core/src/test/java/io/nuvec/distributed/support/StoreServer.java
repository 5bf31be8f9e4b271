package io.nuvec.distributed.support;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import io.nuvec.distributed.internal.store.Stores;
import java.util.Map;

/** A real roster store that a test runs, for its own JVM and for the processes that it starts. */
public interface StoreServer extends AutoCloseable {
  String STORE = "NUVEC_DISTRIBUTED_ELASTIC_STORE";
  String JDBC_URL = "SPRING_DATASOURCE_URL";

  /** The variables that lead a process to this store. */
  Map<String, String> variables();

  /** A new client in this JVM, which lasts until the server is closed. */
  RosterStore open();

  /** Starts an outage, in which every call fails. The records are kept. */
  void stop() throws Exception;

  /** Ends the outage, and returns once the server answers. */
  void resume() throws Exception;

  @Override
  void close();

  /** In a process that was given {@link #variables}, a client of that store. */
  static RosterStore ofThisProcess() {
    String url = System.getenv(JDBC_URL);
    return url == null
        ? Stores.open(System.getenv(STORE))
        : new JdbcRosterStore(ConnectionPools.of(url));
  }
}
