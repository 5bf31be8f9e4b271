package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.Child;
import io.nuvec.sample.Searches.Search;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Processes of the sample on loopback, which a test starts and kills one by one. */
final class Ring implements AutoCloseable {
  private final List<String> addresses;
  private final List<App> apps;
  private final Map<Integer, Child> processes = new TreeMap<>();

  Ring(int size) {
    addresses = Stream.generate(() -> "127.0.0.1:" + FreePorts.next()).limit(size).toList();
    apps = Stream.generate(() -> new App(FreePorts.next())).limit(size).toList();
  }

  /** The first of some free ports in a row, for what numbers its ports by rank. */
  static int freePortsInARow(int count) {
    int first = FreePorts.next();
    for (int found = 1; found < count; found++) {
      int port = FreePorts.next();
      if (port != first + found) {
        first = port;
        found = 0;
      }
    }
    return first;
  }

  /** Checks the ranks that one launcher has started, and whose output it passes on. */
  static void checkLaunched(Child launcher, int firstHttpPort, int size) throws Exception {
    for (int rank = 0; rank < size; rank++) {
      App.awaitReferenceScore(launcher);
    }
    for (int rank = 0; rank < size; rank++) {
      App app = new App(firstHttpPort + rank);
      awaitStatus(app, 200);
      JsonNode group = app.group();
      assertThat(group.get("rank").asInt()).isEqualTo(rank);
      assertThat(group.get("peers")).hasSize(size - 1);
      Search search = Searches.ALL.get(rank);
      search.check(app.post("/search", search.json()));
    }
  }

  static void awaitStatus(App app, int healthStatus) {
    await()
        .atMost(App.PATIENCE)
        .ignoreExceptionsInstanceOf(IOException.class)
        .untilAsserted(
            () -> assertThat(app.health().status()).as("%s", app).isEqualTo(healthStatus));
  }

  List<String> addresses() {
    return addresses;
  }

  App app(int rank) {
    return apps.get(rank);
  }

  Child process(int rank) {
    return processes.get(rank);
  }

  void start(int rank, String... arguments) {
    List<String> command = App.command(arguments);
    command.add("--server.port=" + app(rank).port());
    Map<String, String> place =
        Map.of(
            "NUVEC_DISTRIBUTED_RANK", Integer.toString(rank),
            "NUVEC_DISTRIBUTED_RING_HOSTS", String.join(",", addresses),
            "NUVEC_DISTRIBUTED_FORM_TIMEOUT", "120");
    processes.put(rank, Child.start(command, place));
  }

  void startAll(String... arguments) {
    for (int rank = 0; rank < apps.size(); rank++) {
      start(rank, arguments);
    }
  }

  /** Every running rank logs the reference score once more, and is UP. */
  void awaitTrained() throws InterruptedException {
    for (int rank : processes.keySet()) {
      App.awaitReferenceScore(process(rank));
      awaitStatus(app(rank), 200);
    }
  }

  void kill(int rank) {
    processes.remove(rank).close();
  }

  @Override
  public void close() {
    processes.values().forEach(Child::close);
  }
}
