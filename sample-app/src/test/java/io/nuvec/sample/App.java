package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.nuvec.distributed.support.Child;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.StringNode;

/** A running rank of the packaged sample, as its clients see it. */
record App(int port) {
  static final Duration PATIENCE = Duration.ofMinutes(2);
  static final Path JAR = Path.of("target/sample-app.jar");

  private static final Pattern SCORE = Pattern.compile("loss ([0-9.]+), (\\d+ of \\d+)");
  private static final HttpClient CLIENT =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();

  record Answer(int status, JsonNode body) {}

  static List<String> command(String... arguments) {
    List<String> command = Child.java("-jar", JAR.toString(), "--server.address=127.0.0.1");
    command.addAll(List.of(arguments));
    return command;
  }

  /** Waits for the process to log that it has finished training, and checks how well. */
  static void awaitReferenceScore(Child process) throws InterruptedException {
    String line = process.awaitLine("trained: ", PATIENCE);
    Matcher score = SCORE.matcher(line);
    assertThat(score.find()).as(line).isTrue();
    assertThat(Double.parseDouble(score.group(1))).isCloseTo(0.15817, within(0.0005));
    assertThat(score.group(2)).isEqualTo("342 of 359");
  }

  String url(String path) {
    return "http://127.0.0.1:" + port + path;
  }

  Answer health() throws IOException, InterruptedException {
    return get("/actuator/health");
  }

  JsonNode group() throws IOException, InterruptedException {
    return get("/actuator/nuvec").body();
  }

  JsonNode losses() throws IOException, InterruptedException {
    return get("/training").body().get("losses");
  }

  Answer get(String path) throws IOException, InterruptedException {
    return send(HttpRequest.newBuilder(URI.create(url(path))));
  }

  Answer post(String path, String json) throws IOException, InterruptedException {
    return post(path, HttpRequest.BodyPublishers.ofString(json));
  }

  Answer post(String path, HttpRequest.BodyPublisher json)
      throws IOException, InterruptedException {
    return send(
        HttpRequest.newBuilder(URI.create(url(path)))
            .header("Content-Type", "application/json")
            .POST(json));
  }

  private static Answer send(HttpRequest.Builder request) throws IOException, InterruptedException {
    HttpResponse<String> response =
        CLIENT.send(
            request.timeout(Duration.ofSeconds(30)).build(), HttpResponse.BodyHandlers.ofString());
    // Tomcat's own refusals are pages, and their status must still reach the test.
    boolean isPage =
        response.headers().firstValue("Content-Type").orElse("").startsWith("text/html");
    return new Answer(
        response.statusCode(),
        isPage
            ? StringNode.valueOf(response.body())
            : JsonMapper.shared().readTree(response.body()));
  }
}
