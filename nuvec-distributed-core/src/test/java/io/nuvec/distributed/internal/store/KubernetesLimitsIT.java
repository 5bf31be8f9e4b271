package io.nuvec.distributed.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import io.fabric8.kubernetes.client.Config;
import io.nuvec.distributed.support.KubernetesApi;
import io.nuvec.distributed.support.StoreServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Answers that a real API server gives only under load, or never. */
@Tag(KubernetesApi.TAG)
class KubernetesLimitsIT {
  private HttpServer server;

  @AfterEach
  void stop() {
    server.stop(0);
  }

  @Test
  void nothingIsSentUntilRetryAfterHasPassed() throws IOException {
    List<Long> requests = new CopyOnWriteArrayList<>();
    Config config = Config.empty();
    config.setMasterUrl(
        serve(
            exchange -> {
              requests.add(System.nanoTime());
              exchange.getResponseHeaders().add("Retry-After", "2");
              exchange.sendResponseHeaders(requests.size() == 1 ? 429 : 404, -1);
              exchange.close();
            }));

    try (Stores.Opened store = KubernetesStore.open(config)) {
      assertThatIOException()
          .isThrownBy(() -> store.read("app"))
          .withMessageContaining("has asked for a pause");
      await()
          .ignoreExceptionsInstanceOf(IOException.class)
          .until(() -> store.read("app").isEmpty());
    }

    assertThat(requests).hasSize(2);
    assertThat(Duration.ofNanos(requests.get(1) - requests.get(0)))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(2));
  }

  @Test
  void aHugeRecordIsRefusedUnread() throws Exception {
    byte[] megabyte = "x".repeat(1_000_000).getBytes(UTF_8);
    String url =
        serve(
            exchange -> {
              exchange.sendResponseHeaders(200, 0);
              try (OutputStream body = exchange.getResponseBody()) {
                body.write(
                    "{\"kind\": \"ConfigMap\", \"data\": {\"version\": \"1\", \"roster\": \""
                        .getBytes(UTF_8));
                for (int i = 0; i < 100; i++) {
                  body.write(megabyte);
                }
                body.write("\"}}".getBytes(UTF_8));
              }
            });

    SmallHeap.assertRefusesRecord(
        Map.of(
            StoreServer.STORE,
            "kubernetes",
            "KUBERNETES_MASTER",
            url,
            "KUBERNETES_AUTH_TRYKUBECONFIG",
            "false",
            "KUBERNETES_AUTH_TRYSERVICEACCOUNT",
            "false"));
  }

  private String serve(HttpHandler handler) throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", handler);
    server.start();
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }
}
