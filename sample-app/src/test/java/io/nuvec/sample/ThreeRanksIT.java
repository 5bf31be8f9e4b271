package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.sample.Searches.Search;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class ThreeRanksIT {
  @AutoClose private final Ring ring = new Ring(3);

  @Test
  void trainAndGoDownWithAKilledRankAndComeBackWithIt() throws Exception {
    Search search = Searches.ALL.get(0);
    ring.start(0);
    ring.start(1, "--nuvec.distributed.template.timeout=3");
    ring.start(2);
    ring.awaitTrained();
    search.check(ring.app(2).post("/search", search.json()));
    checkEveryShardAndRankTakesPart(search.json().replace("}", ", \"k\": 50}"));
    List<App> survivors = List.of(ring.app(1), ring.app(2));

    ring.kill(0);

    await()
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofSeconds(2))
        .untilAsserted(
            () -> {
              for (App survivor : survivors) {
                App.Answer health = survivor.health();
                assertThat(health.status()).isEqualTo(503);
                assertThat(health.body().at("/components/nuvecDistributed/status").asString())
                    .isEqualTo("DOWN");
              }
            });
    assertThat(ring.app(1).post("/search", search.json()).status()).isEqualTo(503);
    assertThat(ring.app(1).post("/predict", search.json()).status()).isEqualTo(200);

    ring.start(0);
    ring.awaitTrained();

    assertThat(ring.process(0).output()).contains("Healed from rank 1 to step 300");
    for (int rank = 0; rank < 3; rank++) {
      assertThat(ring.app(rank).group().get("generation").asInt()).isEqualTo(2);
      assertThat(ring.app(rank).losses()).hasSize(300);
      search.check(ring.app(rank).post("/search", search.json()));
    }
  }

  private void checkEveryShardAndRankTakesPart(String wideSearch) throws Exception {
    JsonNode found = ring.app(0).post("/search", wideSearch).body();
    assertThat(found.valueStream().map(one -> one.get("shard").asInt()).distinct()).hasSize(12);
    assertThat(found.valueStream().map(one -> one.get("rank").asInt())).containsOnly(0, 1, 2);
  }

  @Test
  void aRankKilledInTrainingCostsNoAccuracy() throws Exception {
    Prerequisites.requireFullRun();
    ring.start(0);
    ring.start(1);
    // The others spend nearly all their time inside a sum, waiting for this one.
    ring.start(2, "--sample.pause-millis=30");
    ring.process(2).awaitLine("step 50 of", App.PATIENCE);

    ring.kill(2);

    for (int rank = 0; rank < 2; rank++) {
      assertThat(ring.process(rank).awaitLine("of the group is down", Duration.ofSeconds(5)))
          .contains("rank 2");
    }
    ring.start(2);
    assertThat(ring.process(2).awaitLine("Healed from", App.PATIENCE)).doesNotContain("step 300");
    ring.awaitTrained();
  }

  @Test
  void whenAllAreKilledTheirSuccessorsResumeFromTheCheckpoint(@TempDir Path folder)
      throws Exception {
    Prerequisites.requireFullRun();
    String checkpoints = "--sample.checkpoints=" + folder;
    try (Ring pair = new Ring(2)) {
      pair.startAll(checkpoints, "--sample.pause-millis=30");
      pair.process(0).awaitLine("step 50 of", App.PATIENCE);
      pair.kill(0);
      pair.kill(1);

      pair.startAll(checkpoints);
      pair.awaitTrained();

      assertThat(pair.process(0).output())
          .contains("Resumed from")
          .doesNotContain("Starting at step 0");
      assertThat(pair.process(1).output()).contains("Healed from rank 0");
      ElasticTrials.assertEveryStepHadTheLossOfOneProcess(pair.app(1).losses());
      assertThat(
              pair.app(1)
                  .get("/actuator/metrics/nuvec.state.step")
                  .body()
                  .at("/measurements/0/value")
                  .asInt())
          .isEqualTo(Trainer.STEPS);
    }
  }
}
