package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Release;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import tools.jackson.databind.JsonNode;

/** Three ranks under load go from the release to this build one at a time, and back. */
class UpgradeIT {
  private static final int SIZE = 3;

  @AutoClose private final Ring ring = new Ring(SIZE);
  private final Path[] jars = new Path[SIZE];

  @Test
  @Timeout(600)
  void noAnswerIsWrongAndVersion2IsSpokenExactlyWhileAllAreNew() throws Exception {
    Prerequisites.requireFullRun();
    Path released = Release.jar("sample-app.jar");
    for (int rank = 0; rank < SIZE; rank++) {
      start(rank, released);
    }
    ring.awaitTrained();

    try (Clients clients = new Clients(ring, SIZE, 6)) {
      check(clients);
      // The same order both ways puts each kind in every position.
      for (int rank : List.of(0, 1, 2)) {
        replace(rank, App.JAR, clients);
      }
      for (int rank : List.of(0, 1, 2)) {
        replace(rank, released, clients);
      }
    }
  }

  private void replace(int rank, Path jar, Clients clients) throws Exception {
    clients.expectOutageOf(rank);
    ring.stop(rank);
    start(rank, jar);
    ring.awaitTrained();
    check(clients);
  }

  private void start(int rank, Path jar) {
    jars[rank] = jar;
    ring.start(rank, jar);
  }

  private void check(Clients clients) throws Exception {
    clients.awaitAnswersFromEveryRank();
    boolean allNew = Collections.frequency(List.of(jars), App.JAR) == SIZE;
    for (int rank = 0; rank < SIZE; rank++) {
      JsonNode version = ring.app(rank).health().body().findPath("wire-version");
      assertThat(version.asString("none"))
          .as("rank %d of %s", rank, List.of(jars))
          .isEqualTo(!jars[rank].equals(App.JAR) ? "none" : allNew ? "2" : "1");
    }
  }
}
