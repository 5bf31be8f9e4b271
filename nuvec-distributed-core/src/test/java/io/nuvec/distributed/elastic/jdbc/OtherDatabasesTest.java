package io.nuvec.distributed.elastic.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.RosterStore.Entry;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Databases that no test can run, played by H2 with their names, types and error codes. */
class OtherDatabasesTest {
  private final JdbcDataSource h2 = new JdbcDataSource();
  private final List<String> statements = new CopyOnWriteArrayList<>();
  private Connection keepsItOpen;
  private RosterStore store;
  private volatile boolean readOnly;

  /** An error is its SQLSTATE and its code. */
  enum Database {
    MYSQL("MySQL", "BIGINT", "MEDIUMTEXT", "42S02 1146", "23000 1062", "HY000 1290"),
    SQL_SERVER(
        "Microsoft SQL Server", "BIGINT", "VARCHAR(MAX)", "S0002 208", "23000 2627", "S0001 3906"),
    ORACLE("Oracle", "NUMBER(19)", "CLOB", "42000 942", "23000 1", "99999 16000"),
    DB2("DB2/LINUXX8664", "BIGINT", "CLOB(4M)", "42704 -204", "23505 -803", "08001 -1773"),
    SQLITE("SQLite", "BIGINT", "TEXT", "- 1", "- 19", "- 8");

    final String product;
    final String columns;
    final String missing;
    final String duplicate;
    final String readOnly;

    Database(
        String product,
        String number,
        String text,
        String missing,
        String duplicate,
        String readOnly) {
      this.product = product;
      columns = "version %s NOT NULL, roster %s NOT NULL".formatted(number, text);
      this.missing = missing;
      this.duplicate = duplicate;
      this.readOnly = readOnly;
    }
  }

  @BeforeEach
  void open() throws SQLException {
    h2.setURL("jdbc:h2:mem:" + UUID.randomUUID() + ";MODE=MSSQLServer");
    keepsItOpen = h2.getConnection();
  }

  @AfterEach
  void close() throws SQLException {
    if (store != null) {
      store.release();
    }
    keepsItOpen.close();
  }

  @ParameterizedTest
  @EnumSource
  void theTableHasTheDatabasesTypesAndItsErrorsAreUnderstood(Database database) throws IOException {
    store = new JdbcRosterStore(playing(database));

    assertThat(store.read("app")).isEmpty();
    assertThat(statements).anyMatch(sql -> sql.contains(database.columns));
    assertThat(store.compareAndSet("app", 0, "日本語")).isTrue();
    assertThat(store.compareAndSet("app", 0, "late")).isFalse();
    assertThat(store.read("app")).contains(new Entry(1, "日本語"));
    readOnly = true;
    assertThatIOException()
        .isThrownBy(() -> store.compareAndSet("app", 1, "lost"))
        .withMessageContaining("is read-only, or is a standby");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aWriteThatLosesToAVersionThatReadsDoNotShowNamesTheReplica(int shown) throws Exception {
    store =
        new JdbcRosterStore(
            Disguise.ofConnections(
                h2,
                (method, arguments, real) -> {
                  if (method.equals("prepareStatement")
                      && arguments[0].toString().startsWith("SELECT")) {
                    arguments[0] = arguments[0].toString().replace("nuvec_roster", "replica");
                  }
                  return real.call();
                }));
    store.compareAndSet("app", 0, "first");
    try (Statement copy = keepsItOpen.createStatement()) {
      copy.execute("CREATE TABLE replica AS SELECT * FROM nuvec_roster WHERE version = " + shown);
    }
    store.compareAndSet("app", 1, "second");

    assertThatIOException()
        .isThrownBy(() -> store.compareAndSet("app", shown, "lost"))
        .withMessageContaining("a replica that lags");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "a b", "a;b", "a.", "1a", "a.b.c.d", "a--", "\"a\"\"b\"", "a\n", "a(x)"})
  void onlyANameIsTakenForTheTable(String table) {
    assertThatThrownBy(() -> new JdbcRosterStore(h2, table, true))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("SCHEMA.TABLE");
  }

  @Test
  void aNameMayBeQuoted() throws IOException {
    store = new JdbcRosterStore(h2, "public.\"my-roster\"", true);

    assertThat(store.compareAndSet("app", 0, "text")).isTrue();
  }

  private DataSource playing(Database database) {
    return Disguise.ofConnections(
        h2,
        (method, arguments, real) ->
            switch (method) {
              case "getMetaData" ->
                  Disguise.of(
                      DatabaseMetaData.class,
                      (DatabaseMetaData) real.call(),
                      (question, none, answer) ->
                          question.equals("getDatabaseProductName")
                              ? database.product
                              : answer.call());
              case "createStatement" ->
                  Disguise.of(
                      Statement.class,
                      (Statement) real.call(),
                      (call, sql, run) -> play(database, sql, run));
              case "prepareStatement" ->
                  Disguise.of(
                      PreparedStatement.class,
                      (PreparedStatement) play(database, arguments, real),
                      (call, values, run) -> play(database, null, run));
              default -> real.call();
            });
  }

  private Object play(Database database, Object[] arguments, Disguise.Real real) throws Throwable {
    if (arguments != null && arguments[0] instanceof String sql) {
      statements.add(sql);
      if (readOnly && sql.startsWith("UPDATE")) {
        throw error(database.readOnly);
      }
      arguments[0] =
          sql.replace("DATALENGTH", "LENGTH")
              .replace("@@SESSION.sql_mode", "''")
              .replace("SESSION sql_mode", "@mode");
    }
    try {
      return real.call();
    } catch (InvocationTargetException e) {
      String state = ((SQLException) e.getCause()).getSQLState();
      throw state.equals("23505")
          ? error(database.duplicate)
          : state.startsWith("42S") ? error(database.missing) : e;
    }
  }

  private static SQLException error(String text) {
    String[] parts = text.split(" ", -1);
    return new SQLException(
        text, parts[0].equals("-") ? null : parts[0], Integer.parseInt(parts[1]));
  }
}
