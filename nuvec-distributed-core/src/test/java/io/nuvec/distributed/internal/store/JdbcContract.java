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
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test starts without the table, so racing writers also race to make it. */
abstract class JdbcContract<S extends StoreServer> extends StoreContract<S> {
  /** The table as release 0.2.0 made it on every database. */
  static final String OLD_TABLE =
      "CREATE TABLE nuvec_roster (group_key VARCHAR(63) NOT NULL PRIMARY KEY, version BIGINT NOT NULL, roster TEXT NOT NULL)";

  static final String MEMBERS_1024 =
      "{\"process\":\"3de5f2839f60a517\",\"id\":\"订单服务-7c9f8d6b5-x2x4z\",\"host\":\"10.0.0.1\",\"port\":40000},"
          .repeat(1024);

  abstract ConnectionPools pools();

  /** Replaces every record with one of 100 MB. */
  abstract void storeHugeRecord() throws SQLException;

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
      stores.add(pools().own(new JdbcRosterStore(pool)));
    }
    assertThreadsTakeTurns(stores);
  }

  @Test
  void aTableThatItMayNotMakeIsAskedForAndTheDocumentedOneServes() throws Exception {
    RosterStore careful = pools().own(new JdbcRosterStore(pools().pool(), false));
    assertThatIOException()
        .isThrownBy(() -> careful.read(NAME))
        .withMessageContaining("CREATE TABLE nuvec_roster");

    execute(documentedTable());
    assertThat(careful.compareAndSet(NAME, 0, "text")).isTrue();
    assertThat(careful.read(NAME)).contains(new Entry(1, "text"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFullGroupWithChineseIdsFitsANewTableAndAnOldOne(boolean old) throws Exception {
    if (old) {
      execute(OLD_TABLE);
      execute("INSERT INTO nuvec_roster VALUES ('app', 1, 'größe 100%')");
    } else {
      store.compareAndSet(NAME, 0, "größe 100%");
    }
    assertThat(store.read(NAME)).contains(new Entry(1, "größe 100%"));

    assertThat(store.compareAndSet(NAME, 1, MEMBERS_1024)).isTrue();
    assertThat(store.read(NAME)).contains(new Entry(2, MEMBERS_1024));
  }

  @Test
  void aColumnThatIsTooSmallIsNamedAndNothingIsCutShort() throws Exception {
    execute(OLD_TABLE.replace("TEXT", "VARCHAR(4000)"));
    RosterStore careful = pools().own(new JdbcRosterStore(pools().pool(), false));
    careful.compareAndSet(NAME, 0, "kept");

    assertThatIOException()
        .isThrownBy(() -> careful.compareAndSet(NAME, 1, MEMBERS_1024))
        .withMessageContainingAll("roster of nuvec_roster is too small", "TEXT");
    assertThat(careful.read(NAME)).contains(new Entry(1, "kept"));
  }

  @Test
  void theTableMayHaveAnotherNameAndSchema() throws Exception {
    execute("CREATE SCHEMA ops");
    RosterStore other = pools().own(new JdbcRosterStore(pools().pool(), "ops.groups_2", true));

    assertThat(other.compareAndSet(NAME, 0, "there")).isTrue();
    assertThat(store.read(NAME)).isEmpty();
    execute("UPDATE ops.groups_2 SET version = 7");
    assertThat(other.read(NAME)).contains(new Entry(7, "there"));
  }

  @Test
  void aHugeRecordIsRefusedUnread() throws Exception {
    store.compareAndSet(NAME, 0, "small");
    storeHugeRecord();

    SmallHeap.assertRefusesRecord(server.variables());
  }

  @Test
  void aPoolOfOneIsLeftToTheApplicationAndTheStoreDoesNotWaitForIt() throws Exception {
    HikariDataSource pool = pools().pool();
    pool.setMaximumPoolSize(1);
    RosterStore beside = pools().own(new JdbcRosterStore(pool));
    beside.compareAndSet(NAME, 0, "first");
    // Time for the store to open its own.
    Thread.sleep(1000);

    try (Connection application = pool.getConnection()) {
      assertThat(beside.compareAndSet(NAME, 1, "second")).isTrue();
      assertThat(beside.read(NAME)).contains(new Entry(2, "second"));
    }
  }

  /** Every call names the cause in the same words, and no read seems to work in between. */
  static void assertIsReadOnly(RosterStore store) {
    List<ThrowingCallable> calls =
        List.of(
            () -> store.compareAndSet(NAME, 1, "lost"),
            () -> store.read(NAME),
            () -> store.compareAndSet("new", 0, "lost"));
    for (ThrowingCallable call : calls) {
      assertThatIOException()
          .isThrownBy(call)
          .withMessage(
              "the store jdbc: the database is read-only, or is a standby. Give the store a DataSource that reaches the primary");
    }
  }

  @Test
  void anotherTableOfThatNameIsAnError() throws Exception {
    execute("CREATE TABLE nuvec_roster (id INT)");
    assertThatIOException()
        .isThrownBy(() -> store.compareAndSet(NAME, 0, "text"))
        .withMessageContaining("cannot use its table");
  }
}
