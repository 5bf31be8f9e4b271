package io.nuvec.distributed.elastic.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.nuvec.distributed.support.ConnectionPools;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeptSessionTest {
  private static final Duration OFTEN = Duration.ofMillis(100);

  private final String url = "jdbc:h2:mem:" + UUID.randomUUID();
  private final ConnectionPools pools = new ConnectionPools(url);
  private final HikariDataSource pool = pools.pool();
  private Connection onlooker;
  private KeptSession kept;

  @BeforeEach
  void open() throws SQLException {
    onlooker = DriverManager.getConnection(url);
    pool.setConnectionTimeout(2000);
  }

  @AfterEach
  void close() throws SQLException {
    kept.release();
    pools.close();
    onlooker.close();
  }

  @Test
  void besideHikariItTakesNoPlaceAndReplacesABrokenConnectionWhileThePoolIsFull() throws Exception {
    pool.setMaximumPoolSize(1);
    keep(pool, KeptSession.RENEWAL);
    awaitSessionsOutsidePool(1);

    try (Connection application = pool.getConnection()) {
      String first = ask("SESSION_ID()");
      assertThat(ask("SESSION_ID()")).isEqualTo(first);
      ask(onlooker, "ABORT_SESSION(" + first + ")");
      assertThat(ask("SESSION_ID()")).isNotEqualTo(first);
    }

    kept.release();
    assertThat(sessionsOutsidePool()).isZero();
    assertThat(ask("1")).isEqualTo("1");
  }

  @Test
  void itIsRenewedWhileItIsUsedAndLetGoWhenItIsNot() throws Exception {
    keep(pool, OFTEN);
    Set<String> seen = new HashSet<>();

    await()
        .pollInterval(Duration.ofMillis(10))
        .until(() -> seen.add(ask("SESSION_ID()")) && seen.size() > 5);

    await().during(OFTEN.multipliedBy(3)).until(() -> sessionsOutsidePool() == 0);
  }

  @Test
  void itHasThePoolsSchemaAndFirstStatement() throws Exception {
    try (Statement create = onlooker.createStatement()) {
      create.execute("CREATE SCHEMA OPS");
    }
    pool.setSchema("OPS");
    pool.setConnectionInitSql("SET @role = '-clerk'");
    keep(pool, KeptSession.RENEWAL);
    awaitSessionsOutsidePool(1);

    assertThat(ask("CURRENT_SCHEMA || @role")).isEqualTo("OPS-clerk");
  }

  @Test
  void aWrapperThatLeadsElsewhereIsNotBypassed() throws Exception {
    pool.setMaximumPoolSize(3);
    keep(
        Disguise.of(
            DataSource.class,
            pool,
            (method, arguments, real) -> {
              Object result = real.call();
              if (result instanceof Connection connection) {
                connection.setSchema("INFORMATION_SCHEMA");
              }
              return result;
            }),
        KeptSession.RENEWAL);
    awaitBorrowed(1);

    assertThat(ask("CURRENT_SCHEMA")).isEqualTo("INFORMATION_SCHEMA");
  }

  @Test
  void ofAnotherPoolItKeepsOneAndGivesItBack() throws Exception {
    pool.setMaximumPoolSize(3);
    keep(
        Disguise.ofConnections(pool, (method, arguments, real) -> real.call()),
        KeptSession.RENEWAL);
    awaitBorrowed(1);

    try (Connection one = pool.getConnection();
        Connection other = pool.getConnection()) {
      assertThat(ask("1")).isEqualTo("1");
    }

    kept.release();
    assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void ofAnotherPoolThatIsSmallItKeepsNone(int size) throws Exception {
    pool.setMaximumPoolSize(size);
    keep(
        Disguise.ofConnections(pool, (method, arguments, real) -> real.call()),
        KeptSession.RENEWAL);
    awaitBorrowed(0);

    assertThat(ask("1")).isEqualTo("1");
    assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
  }

  private void keep(DataSource source, Duration renewal) throws Exception {
    kept = new KeptSession(new SessionSource(source, new RosterTable("roster", false)), renewal);
    ask("1");
  }

  private void awaitBorrowed(int count) {
    await()
        .during(Duration.ofSeconds(1))
        .until(() -> pool.getHikariPoolMXBean().getActiveConnections() == count);
  }

  private void awaitSessionsOutsidePool(int count) {
    await().during(Duration.ofMillis(300)).until(() -> sessionsOutsidePool() == count);
  }

  private int sessionsOutsidePool() throws SQLException {
    return Integer.parseInt(ask(onlooker, "COUNT(*) - 1 FROM INFORMATION_SCHEMA.SESSIONS"))
        - pool.getHikariPoolMXBean().getTotalConnections();
  }

  private String ask(String expression) throws SQLException, IOException {
    return kept.call(session -> ask(session.connection(), expression));
  }

  private static String ask(Connection connection, String expression) throws SQLException {
    try (Statement query = connection.createStatement();
        ResultSet row = query.executeQuery("SELECT " + expression)) {
      row.next();
      return row.getString(1);
    }
  }
}
