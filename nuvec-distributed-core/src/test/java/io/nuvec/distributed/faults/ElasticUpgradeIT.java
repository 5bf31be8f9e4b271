package io.nuvec.distributed.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.elastic.StoredRoster;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.SharedFolder;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Processes of the last release and of this one that share a record, though not a wire. */
@Timeout(300)
class ElasticUpgradeIT {
  private static final Duration TIMEOUT = Duration.ofSeconds(3);
  private static final Duration SOON = Duration.ofSeconds(30);
  private static final String[] VERSIONS_AND_WAY_OUT = {
    "wire version 3", "wire version 2 (release 0.2.0)", "Stop the processes of the older release"
  };

  private final SharedFolder store = SharedFolder.start();
  private final ElasticCluster cluster = new ElasticCluster(store, TIMEOUT, null);

  ElasticUpgradeIT() throws IOException {}

  @BeforeAll
  static void requireCi() {
    Prerequisites.requireCi("the release, built from git");
  }

  @AfterEach
  void stop() {
    try (store) {
      cluster.close();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aNewProcessWaitsBesideOldMembersAndTakesOverOnceTheyAreGone(boolean killed)
      throws Exception {
    Prerequisites.requireFullRunIf(killed);
    List<String> old = List.of(cluster.startReleased(), cluster.startReleased());
    cluster.awaitChangeTo(old);
    long generation = cluster.generation();

    String newcomer = cluster.start();
    // Longer than the lease, after which silent members would be replaced.
    GroupConfig impatient = cluster.config().formTimeout(TIMEOUT.multipliedBy(2)).build();
    assertThatThrownBy(() -> Distributed.connect(impatient))
        .isInstanceOf(GroupUnavailableException.class)
        .hasMessageContainingAll(VERSIONS_AND_WAY_OUT);
    await()
        .atMost(SOON)
        .untilAsserted(() -> assertThat(cluster.output(newcomer)).contains(VERSIONS_AND_WAY_OUT));
    Generations waiting = new Generations(cluster.config().build());
    try (Group group = waiting.handle()) {
      waiting.start(false, true);
      await()
          .atMost(SOON)
          .untilAsserted(
              () ->
                  assertThat(group.health().details().get("forming"))
                      .contains(VERSIONS_AND_WAY_OUT));
    }
    assertUndisturbed(old, generation);

    for (String member : old) {
      if (killed) {
        cluster.kill(member);
      } else {
        cluster.terminate(member);
      }
    }
    cluster.awaitChangeTo(List.of(newcomer));
    assertThat(cluster.generation()).isGreaterThan(generation);
  }

  @Test
  void anOldProcessIsRefusedByNewMembers() throws Exception {
    List<String> members = cluster.resize(2);
    long generation = cluster.generation();

    Event refusal = cluster.await(cluster.startReleased(), "REFUSED");

    assertThat(refusal.text()).contains("DistributedConfigurationException", "version");
    assertUndisturbed(members, generation);
  }

  private void assertUndisturbed(List<String> members, long generation) throws IOException {
    assertThat(cluster.awaitWorking(members, generation))
        .extracting(Event::generation)
        .containsOnly(generation);
    assertThat(StoredRoster.read(store.open(), "app").orElseThrow().generation())
        .isEqualTo(generation);
  }
}
