package io.nuvec.distributed.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.net.FreePorts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Debian's PostgreSQL, with a new database on a free port of loopback. An outage is a crash. */
public final class PostgreSql implements StoreServer {
  private static final Duration LIMIT = Duration.ofSeconds(90);

  private final TemporaryFolder data = TemporaryFolder.create();
  private final int port = FreePorts.next();
  private final ConnectionPools pools = new ConnectionPools(url("postgres"));
  private Child server;

  private PostgreSql() throws IOException {}

  public static PostgreSql start() throws Exception {
    Prerequisites.requireCi("root and PostgreSQL");
    PostgreSql database = new PostgreSql();
    Path data = database.data.path();
    Files.setOwner(
        data,
        data.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("postgres"));
    try (Child initdb =
        database.run("initdb", "--no-sync", "--auth=trust", "--encoding=UTF8", "--no-locale")) {
      assertThat(initdb.awaitExit(LIMIT)).as(initdb::output).isZero();
    }
    database.resume();
    return database;
  }

  public String url(String user) {
    return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=" + user;
  }

  public ConnectionPools pools() {
    return pools;
  }

  @Override
  public Map<String, String> variables() {
    return Map.of(STORE, "jdbc", JDBC_URL, url("postgres"));
  }

  @Override
  public RosterStore open() {
    return pools.store();
  }

  @Override
  public void stop() throws Exception {
    server.signal("QUIT");
    server.awaitExit(LIMIT);
  }

  @Override
  public void resume() throws Exception {
    server = run("postgres", "-h", "127.0.0.1", "-p", "" + port, "-k", "", "-F", "-N", "200");
    server.awaitLine("ready to accept", LIMIT);
  }

  /** Starts it again as a standby, which has nobody to follow. */
  public void demote() throws Exception {
    stop();
    Files.createFile(data.path().resolve("standby.signal"));
    resume();
  }

  /** Sends a signal by name to the server and to the process of each connection. */
  public void signalAll(String name) throws Exception {
    server.signal(name);
    for (ProcessHandle connection : server.process().children().toList()) {
      new ProcessBuilder("sh", "-c", "kill -" + name + " " + connection.pid()).start().waitFor();
    }
  }

  /** It stops by a signal that it can handle, or it would leave shared memory behind. */
  @Override
  public void close() {
    pools.close();
    try (data;
        Child running = server) {
      if (running.process().isAlive()) {
        stop();
      }
    } catch (Exception e) {
      throw new AssertionError("PostgreSQL did not stop", e);
    }
  }

  /** PostgreSQL refuses to run as root. */
  private Child run(String program, String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of("setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"));
    command.add(programs().resolve(program).toString());
    command.addAll(List.of(arguments));
    return Child.start(command, Map.of("PGDATA", data.path().toString(), "LC_ALL", "C"));
  }

  private static Path programs() throws IOException {
    try (Stream<Path> versions = Files.list(Path.of("/usr/lib/postgresql"))) {
      return versions
          .map(version -> version.resolve("bin"))
          .filter(bin -> Files.isExecutable(bin.resolve("postgres")))
          .max(Comparator.naturalOrder())
          .orElseThrow(() -> new AssertionError("Install Debian's package postgresql"));
    }
  }
}
