package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.KubernetesApi;
import io.nuvec.distributed.support.StoreServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Processes of the sample that find each other in a store, which is closed with them. */
final class Replicas implements AutoCloseable {
  private static final String NO_DATABASE =
      "--spring.autoconfigure.exclude="
          + "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration";

  record Replica(String id, App app, Child process) {

    void leave() throws Exception {
      process.signal("TERM");
      process.awaitExit(App.PATIENCE);
    }
  }

  private final StoreServer store;
  private final List<Replica> started = new ArrayList<>();

  Replicas(StoreServer store) {
    this.store = store;
  }

  /** It runs from the tests' class path, as the sample's jar has no driver and no client. */
  Replica start(String... arguments) {
    String id = "app-" + started.size();
    App app = new App(FreePorts.next());
    List<String> command = Child.java(SampleApplication.class, arguments);
    command.addAll(
        List.of(
            "--server.address=127.0.0.1",
            "--server.port=" + app.port(),
            "--spring.application.name=" + KubernetesApi.APP,
            "--nuvec.distributed.ring.advertise=127.0.0.1",
            "--nuvec.distributed.elastic.member-id=" + id));
    if (!store.variables().containsKey(StoreServer.JDBC_URL)) {
      command.add(NO_DATABASE);
    }
    Replica replica = new Replica(id, app, Child.start(command, store.variables()));
    started.add(replica);
    return replica;
  }

  /** Waits until exactly these replicas are up as one group. */
  static void awaitGroupOf(List<Replica> members) {
    List<String> ids = members.stream().map(Replica::id).toList();
    for (Replica member : members) {
      await()
          .atMost(App.PATIENCE)
          .failFast(
              () ->
                  assertThat(member.process.process().isAlive())
                      .as(member.process::output)
                      .isTrue())
          .ignoreExceptionsInstanceOf(IOException.class)
          .untilAsserted(
              () -> {
                JsonNode group = member.app.group();
                assertThat(group.get("status").asString())
                    .as(member.process::output)
                    .isEqualTo("UP");
                assertThat(group.has("changing")).isFalse();
                assertThat(
                        group.get("members").valueStream().map(each -> each.get("id").asString()))
                    .containsExactlyInAnyOrderElementsOf(ids);
              });
    }
  }

  @Override
  public void close() {
    try (store) {
      for (Replica replica : started) {
        replica.process.close();
        System.out.println("--- " + replica.id + "\n" + replica.process.output());
      }
    }
  }
}
