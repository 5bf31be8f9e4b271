package io.nuvec.distributed.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.zaxxer.hikari.HikariDataSource;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.RosterStore.Entry;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import io.nuvec.distributed.support.ConnectionPools;
import io.nuvec.distributed.support.StoreServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test starts without the table, so racing writers also race to make it. */
abstract class JdbcContract<S extends StoreServer> extends StoreContract<S> {
  abstract ConnectionPools pools();

  @Override
  void clear() throws SQLException {
    pools().close();
    execute("DROP TABLE IF EXISTS nuvec_roster");
  }

  void execute(String sql) throws SQLException {
    try (HikariDataSource pool = pools().pool();
        Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  static String documentedTable() throws Exception {
    return Pattern.compile("(?s)```sql\n(.*?)```")
        .matcher(Files.readString(Path.of("../docs/stores.md")))
        .results()
        .findFirst()
        .orElseThrow()
        .group(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"READ_COMMITTED", "REPEATABLE_READ", "SERIALIZABLE"})
  void aPoolMayHaveAnyIsolationAndNoAutoCommit(String isolation) throws Exception {
    List<RosterStore> stores = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      HikariDataSource pool = pools().pool();
      pool.setAutoCommit(false);
      pool.setTransactionIsolation("TRANSACTION_" + isolation);
      stores.add(new JdbcRosterStore(pool));
    }
    assertThreadsTakeTurns(stores);
  }

  @Test
  void aTableThatItMayNotMakeIsAskedForAndTheDocumentedOneServes() throws Exception {
    RosterStore careful = new JdbcRosterStore(pools().pool(), false);
    assertThatIOException()
        .isThrownBy(() -> careful.read(NAME))
        .withMessageContaining("CREATE TABLE nuvec_roster");

    execute(documentedTable());
    assertThat(careful.compareAndSet(NAME, 0, "text")).isTrue();
    assertThat(careful.read(NAME)).contains(new Entry(1, "text"));
  }

  @Test
  void anotherTableOfThatNameIsAnError() throws Exception {
    execute("CREATE TABLE nuvec_roster (id INT)");
    assertThatIOException()
        .isThrownBy(() -> store.compareAndSet(NAME, 0, "text"))
        .withMessageContaining("cannot use its table");
  }
}
