package io.nuvec.distributed.spring;

import static io.nuvec.distributed.support.PairOfRanks.assertSumTogether;
import static io.nuvec.distributed.support.PairOfRanks.inBackground;
import static io.nuvec.distributed.support.PairOfRanks.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.support.PairOfRanks;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A real application with Tomcat and Actuator as rank 0. */
class WebApplicationTest {
  private static final HttpClient http = HttpClient.newHttpClient();

  @AutoClose private final PairOfRanks pair = new PairOfRanks();
  private int port;

  @Test
  void healthTheEndpointAndMetricsFollowAFailureAndARecovery() {
    CompletableFuture<Group> first = pair.startPeer();
    try (ConfigurableApplicationContext context = start()) {
      Group group = context.getBean(Group.class);
      assertSumTogether(group, first.join());

      JsonNode details = json("/actuator/health").at("/components/nuvecDistributed/details");
      assertThat(Stream.of("backend", "wire", "rank", "size", "generation"))
          .map(name -> details.path(name).asString())
          .containsExactly("ring", "nuvec", "0", "2", "1");
      assertThat(details.at("/peers/0/state").asString()).isEqualTo("UP");
      JsonNode endpoint = json("/actuator/nuvec");
      assertThat(endpoint.path("topology").asString()).isNotEmpty();
      assertThat(endpoint.at("/peers/0/transport").asString()).isIn("tcp", "shm");
      assertThat(endpoint.path("recentCalls").toString()).contains("int32");
      assertThat(meter("nuvec.calls?tag=operation:all_reduce")).isOne();

      first.join().close();
      soon().until(() -> get("/actuator/health").statusCode() == 503);
      assertThat(get("/actuator/health").body()).contains("PeerFailedException", "rank 1", "LEFT");
      assertThat(json("/actuator/nuvec").path("recentCalls").toString()).contains("int32");

      pair.startPeer().join();
      soon().until(() -> get("/actuator/health").statusCode() == 200);
      assertThat(List.of(meter("nuvec.group.generation"), meter("nuvec.group.failures")))
          .containsExactly(2.0, 1.0);
    }
  }

  @Test
  void aRequestInFlightAtShutdownStillHasItsGroup() throws InterruptedException {
    CompletableFuture<Group> peer = pair.startPeer();
    try (ConfigurableApplicationContext context =
        start("--spring.main.lazy-initialization=true", "--spring.threads.virtual.enabled=true")) {
      CompletableFuture<HttpResponse<String>> response = inBackground(() -> get("/sum"));
      context.getBean(Application.class).entered.await();

      Thread closer = new Thread(context::close);
      closer.start();
      soon().until(this::refusesConnections);

      assertThat(PairOfRanks.sum(peer.join())).isEqualTo(3);
      String thread = Runtime.version().feature() >= 21 ? "VirtualThread" : "Thread";
      assertThat(response.join().body()).startsWith("3 on " + thread);
      closer.join();
      soon().until(() -> !peer.join().health().isUp());
    }
  }

  private ConfigurableApplicationContext start(String... more) {
    Stream<String> arguments =
        Stream.of(
            "--server.address=127.0.0.1",
            "--server.port=0",
            "--management.endpoint.health.show-details=always",
            "--management.endpoints.web.exposure.include=health,nuvec,metrics",
            "--nuvec.distributed.rank=0",
            "--nuvec.distributed.ring.hosts=" + pair.hosts());
    ConfigurableApplicationContext context =
        SpringApplication.run(
            Application.class, Stream.concat(arguments, Stream.of(more)).toArray(String[]::new));
    port = context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    return context;
  }

  private boolean refusesConnections() {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      return false;
    } catch (IOException e) {
      return true;
    }
  }

  private double meter(String name) {
    return json("/actuator/metrics/" + name).at("/measurements/0/value").asDouble();
  }

  private JsonNode json(String path) {
    return JsonMapper.shared().readTree(get(path).body());
  }

  private HttpResponse<String> get(String path) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path)).build();
    return http.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
  }

  @EnableAutoConfiguration
  @RestController
  static final class Application {
    private final CountDownLatch entered = new CountDownLatch(1);
    private final Group group;

    Application(Group group) {
      this.group = group;
    }

    @GetMapping("/sum")
    String sum() {
      entered.countDown();
      return PairOfRanks.sum(group) + " on " + Thread.currentThread();
    }
  }
}
