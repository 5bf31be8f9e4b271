package io.nuvec.sample;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.Child;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.sample.Searches.Search;
import java.io.ByteArrayInputStream;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The jar with no settings, which makes a group of one. */
class OneRankIT {
  private static final App app = new App(FreePorts.next());
  private static Child process;

  @BeforeAll
  static void trainsToTheReference() throws InterruptedException {
    process =
        Child.start(
            App.command("--sample.first-port=" + app.port()),
            Map.of("JAVA_TOOL_OPTIONS", "-Xmx128m"));
    App.awaitReferenceScore(process);
    Ring.awaitStatus(app, 200);
  }

  @AfterAll
  static void stop() {
    process.close();
  }

  @Test
  void predictsAsWellAsItScored() throws Exception {
    int right = 0;
    for (Search digit : Searches.ALL) {
      int label = app.post("/predict", digit.json()).body().get("label").asInt();
      right += label == digit.label() ? 1 : 0;
    }
    assertThat(right).isEqualTo(342);
  }

  @Test
  void searches() throws Exception {
    for (Search search : Searches.ALL.subList(0, 20)) {
      search.check(app.post("/search", search.json()));
    }
  }

  @Test
  void aBodyMayHave16KiB() throws Exception {
    Search search = Searches.ALL.get(0);
    String longest = search.json() + " ".repeat(16_384 - search.json().length());

    search.check(app.post("/search", longest));
    assertThat(app.post("/predict", longest + " ").status()).isEqualTo(413);
  }

  @Test
  void manyHugeBodiesAtOnceAreRefusedWithOrWithoutALength() {
    byte[] huge = ("{\"pixels\":[" + "0,".repeat(5_000_000) + "0]}").getBytes(US_ASCII);
    BodyPublisher whole = BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(huge));
    List<BodyPublisher> bodies = List.of(whole, BodyPublishers.fromPublisher(whole, huge.length));

    assertThat(Ranks.times(24, client -> app.post("/search", bodies.get(client % 2))))
        .allSatisfy(
            answer -> {
              assertThat(answer.status()).isEqualTo(413);
              assertThat(answer.body().get("detail").asString()).contains("16384 bytes");
            });
  }

  static List<Arguments> malformed() {
    String start = "{\"pixels\":[" + "0,".repeat(63);
    return List.of(
        arguments("", "the body is missing"),
        arguments("{", "the JSON ends too soon"),
        arguments("{\"pixels\":", "the JSON ends too soon"),
        arguments("{\n]", "the JSON has a mistake near line 2, column 1"),
        arguments("{}", "pixels must hold 64 numbers, but holds 0"),
        arguments("{\"pixels\":[1,2]}", "pixels must hold 64 numbers, but holds 2"),
        arguments(start + "17]}", "pixels[63] must be from 0 to 16, but is 17"),
        arguments(start + "null]}", "pixels[63] must be from 0 to 16, but is null"),
        arguments(start + "0.5]}", "0.5"),
        arguments(start + "\"ink\"]}", "ink"),
        arguments(start + "0],\"k\":0}", "k must be from 1 to 50, but is 0"));
  }

  @ParameterizedTest
  @MethodSource("malformed")
  void aMalformedRequestIsToldWhy(String json, String reason) throws Exception {
    for (String path : List.of("/predict", "/search")) {
      App.Answer answer = app.post(path, json);
      assertThat(answer.status()).isEqualTo(400);
      assertThat(answer.body().get("detail").asString())
          .contains(reason)
          .doesNotContain("REDACTED");
    }
  }
}
