package io.nuvec.distributed.faults;

import static io.nuvec.distributed.faults.Cluster.assertWithin;
import static io.nuvec.distributed.faults.ElasticCluster.rosterOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.KubernetesApi;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.StoreServer;
import io.nuvec.distributed.support.TestBed;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Real processes through every kind of change, on the store of a subclass. The trials share their
 * processes and run in the order that starts the fewest, but each can run alone.
 */
@Tag(KubernetesApi.TAG)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Timeout(240)
abstract class ElasticTrials {
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  private StoreServer store;
  private LoopbackCuts cuts;
  private ElasticCluster cluster;

  abstract StoreServer startStore() throws Exception;

  @BeforeAll
  @Timeout(240)
  final void start() throws Exception {
    Prerequisites.requireCi("root, nftables and a minute");
    cuts = new LoopbackCuts();
    store = startStore();
    cluster = new ElasticCluster(store, TIMEOUT, cuts);
  }

  @AfterAll
  @SuppressWarnings("try") // They are only closed.
  final void stop() {
    try (LoopbackCuts rules = cuts;
        StoreServer server = store;
        ElasticCluster processes = cluster) {
      cluster = null;
    }
  }

  @Test
  @Order(1)
  final void eightThatStartAtOnceAreOneGroup() {
    assertThat(cluster.resize(8)).hasSize(8);
  }

  @ParameterizedTest(name = "of {0}, ranks {1} and {2}")
  @Order(2)
  @CsvSource({"8,0,0", "7,3,3", "6,0,1", "4,3,3"})
  final void survivorsOfAKillSumAgainWithinTwoSeconds(int size, int one, int other) {
    List<String> survivors = new ArrayList<>(cluster.resize(size));
    String[] victims =
        List.of(one, other).stream().distinct().map(survivors::get).toArray(String[]::new);
    survivors.removeAll(List.of(victims));
    long start = System.currentTimeMillis();
    cluster.kill(victims);

    List<Event> working = cluster.awaitChangeTo(survivors);
    assertWithin(named("a kill"), start, working, Duration.ofSeconds(2));
    assertThat(rosterOf(working)).isEqualTo(survivors);
  }

  @ParameterizedTest(name = "rank {0}, frozen: {1}, with the store: {2}")
  @Order(3)
  @CsvSource({
    "0,true,false",
    "2,true,false",
    "0,false,true",
    "0,false,false",
    "1,false,true",
    "2,false,false"
  })
  final void oneThatIsSilentIsDroppedAndComesBackAsANewcomer(
      int rank, boolean frozen, boolean hasStore) throws Exception {
    if (rank > 0) {
      Prerequisites.requireFullRun();
    }
    List<String> members = new ArrayList<>(cluster.resize(3));
    String victim = members.remove(rank);
    cluster.order(victim, hasStore ? "regain-store" : "lose-store");
    long start = System.currentTimeMillis();
    TestBed.Filter cut = frozen ? null : cluster.cutOff(victim);
    try {
      if (frozen) {
        cluster.signal(victim, "STOP");
      }
      List<Event> working = cluster.awaitChangeTo(members);
      assertWithin(named(frozen ? "a freeze" : "a cut"), start, working, TIMEOUT.plusSeconds(3));
    } finally {
      if (frozen) {
        cluster.signal(victim, "CONT");
      } else {
        cut.remove();
      }
      cluster.order(victim, "regain-store");
    }

    members.add(victim);
    assertThat(rosterOf(cluster.awaitChangeTo(members))).isEqualTo(members);
  }

  @Test
  @Order(4)
  final void aJoinOrAGoodbyePausesTheOthersForUnderASecond() throws Exception {
    checkJoinAndGoodbye(cluster, named(""));
  }

  @Test
  @Order(5)
  final void aNewcomerWithAWrongKeyCostsNoGeneration() throws Exception {
    List<String> members = cluster.resize(3);
    String newcomer = cluster.start(Map.of(Setting.KEY, "another-key-of-thirty-two-letters"));

    assertThat(cluster.await(newcomer, "REFUSED").text()).contains("do not have the same key");
    cluster.kill(newcomer);
    checkUndisturbed(members);
  }

  /** A second is too short to get in, so it also crashes as soon as it has. */
  @ParameterizedTest(name = "gets in: {0}")
  @Order(6)
  @ValueSource(booleans = {false, false, true, true})
  final void theGroupKeepsWorkingBesideANewcomerThatKeepsCrashing(boolean getsIn) throws Exception {
    List<String> members = cluster.resize(3);
    String newcomer = cluster.start();
    cluster.await(newcomer, getsIn ? "WORKING" : "READY");
    Thread.sleep(getsIn ? 0 : 1000);
    long start = System.currentTimeMillis();
    cluster.kill(newcomer);

    if (getsIn) {
      List<Event> working = cluster.awaitChangeTo(members);
      assertWithin(named("a newcomer's crash"), start, working, Duration.ofSeconds(2));
      assertThat(rosterOf(working)).isEqualTo(members);
    } else {
      checkUndisturbed(members);
    }
  }

  @Test
  @Order(7)
  final void aRunningGroupNoticesNothingOfAnOutageAndChangesFollowIt() throws Exception {
    List<String> members = new ArrayList<>(cluster.resize(3));
    store.stop();
    try {
      String newcomer = cluster.start();
      Thread.sleep(Prerequisites.isFullRun() ? 60_000 : 5 * TIMEOUT.toMillis());
      checkUndisturbed(members);
      cluster.kill(members.remove(0));
      members.add(newcomer);
    } finally {
      store.resume();
    }

    assertThat(rosterOf(cluster.awaitChangeTo(members))).isEqualTo(members);
  }

  @Test
  @Order(8)
  final void afterAllHaveDiedOthersFormAHigherGeneration() {
    List<String> dead = cluster.resize(3);
    long before = cluster.generation();
    cluster.kill(dead.toArray(String[]::new));
    List<String> others = List.of(cluster.start(), cluster.start());

    assertThat(Cluster.generationOf(cluster.awaitWorking(others, 1))).isGreaterThan(before);
  }

  static void checkJoinAndGoodbye(ElasticCluster cluster, String name) throws Exception {
    List<String> members = new ArrayList<>(cluster.resize(3));
    List<String> grown = cluster.resize(4);

    assertThat(grown.subList(0, 3)).isEqualTo(members);
    List<Event> cuts = members.stream().map(id -> cluster.last(id, "DOWN")).toList();
    assertThat(cuts).allMatch(cut -> cut.text().contains("GroupUnavailableException"));
    assertThat(cuts).extracting(Event::finished).containsOnly(cuts.get(0).finished());
    checkPause(cluster, members, name + "a join");

    cluster.terminate(grown.get(0));
    List<String> rest = grown.subList(1, 4);
    assertThat(rosterOf(cluster.awaitChangeTo(rest))).isEqualTo(rest);
    assertThat(rest).allMatch(id -> cluster.last(id, "DOWN").text().contains("left the group"));
    checkPause(cluster, rest, name + "a goodbye");
  }

  private static void checkPause(ElasticCluster cluster, List<String> members, String trial) {
    long longest =
        members.stream()
            .mapToLong(id -> Long.parseLong(cluster.last(id, "PAUSED").text()))
            .max()
            .orElseThrow();
    System.out.println("timed: " + trial + ": " + longest + " ms");
    assertThat(longest).as(cluster::tails).isLessThan(1000);
  }

  private void checkUndisturbed(List<String> members) throws Exception {
    long generation = cluster.generation();
    assertThat(Cluster.generationOf(cluster.awaitWorking(members, generation)))
        .as(cluster::tails)
        .isEqualTo(generation);
    String member = members.get(0);
    cluster.order(member, "progress");
    long calls = cluster.await(member, "PROGRESS").finished();
    Thread.sleep(500);
    cluster.order(member, "progress");
    assertThat(cluster.await(member, "PROGRESS").finished()).isGreaterThan(calls);
  }

  private String named(String trial) {
    return store.getClass().getSimpleName() + ", " + trial;
  }
}
