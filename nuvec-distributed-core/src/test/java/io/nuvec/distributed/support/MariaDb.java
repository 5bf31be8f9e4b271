package io.nuvec.distributed.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.net.FreePorts;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Debian's MariaDB at its least forgiving: in latin1, and silent when it cuts a text short. An
 * outage is a crash.
 */
public final class MariaDb implements StoreServer {
  private static final Duration LIMIT = Duration.ofSeconds(90);

  private final TemporaryFolder data = TemporaryFolder.create();
  private final int port = FreePorts.next();
  private final ConnectionPools pools = new ConnectionPools(url("root"));
  private Child server;

  private MariaDb() throws IOException {}

  public static MariaDb start() throws Exception {
    Prerequisites.requireCi("root and MariaDB");
    MariaDb database = new MariaDb();
    try (Child install =
        database.run(
            "mariadb-install-db", "--auth-root-authentication-method=normal", "--skip-test-db")) {
      assertThat(install.awaitExit(LIMIT)).as(install::output).isZero();
    }
    database.resume();
    return database;
  }

  public String url(String user) {
    return "jdbc:mariadb://127.0.0.1:"
        + port
        + "/shop?createDatabaseIfNotExist=true&jdbcCompliantTruncation=false&user="
        + user;
  }

  public ConnectionPools pools() {
    return pools;
  }

  @Override
  public Map<String, String> variables() {
    return Map.of(STORE, "jdbc", JDBC_URL, url("root"));
  }

  @Override
  public RosterStore open() {
    return pools.store();
  }

  @Override
  public void stop() {
    server.close();
  }

  @Override
  public void resume() throws InterruptedException {
    server =
        run(
            "/usr/sbin/mariadbd",
            "--bind-address=127.0.0.1",
            "--port=" + port,
            "--socket=" + data.path().resolve("socket"),
            "--sql-mode=",
            "--character-set-server=latin1",
            "--max-allowed-packet=256M");
    server.awaitLine("ready for connections", LIMIT);
  }

  @Override
  public void close() {
    pools.close();
    stop();
    data.close();
  }

  private Child run(String program, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                program,
                "--no-defaults",
                "--user=root",
                "--datadir=" + data.path(),
                "--skip-name-resolve",
                "--innodb-flush-log-at-trx-commit=2"));
    command.addAll(List.of(arguments));
    return Child.start(command, Map.of());
  }
}
