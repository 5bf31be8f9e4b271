package io.nuvec.distributed.faults;

import static io.nuvec.distributed.faults.ElasticCluster.rosterOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.faults.ElasticWorker.State;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.support.TestBed;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * One elastic group with a store and a firewall of its own, so that several can run at once. It
 * follows the group's state, and fails if that is lost.
 */
final class ElasticScene {
  private final String name;
  private final FallibleStore store;
  private final LoopbackCuts cuts;
  private final ElasticCluster cluster;
  private final List<String> missedLimits = new ArrayList<>();

  /** No later generation may resume from less than this. */
  private State reached;

  private long reachedIn;

  interface Script {
    void run(ElasticScene scene) throws Exception;
  }

  private ElasticScene(
      String name, FallibleStore store, LoopbackCuts cuts, ElasticCluster cluster) {
    this.name = name;
    this.store = store;
    this.cuts = cuts;
    this.cluster = cluster;
  }

  /**
   * Runs the script and closes the store. A failure leaves the members' logs in {@code
   * target/elastic-logs}.
   *
   * @param calls the {@link ElasticWorker}'s argument for them, or empty for small sums
   */
  static void play(String name, FallibleStore store, Duration timeout, String calls, Script script)
      throws Exception {
    try (store;
        LoopbackCuts cuts = new LoopbackCuts();
        ElasticCluster cluster =
            new ElasticCluster(store.server(), timeout, cuts, calls, ElasticWorker.FEW_STEPS)) {
      // The firewall sees nothing of shared memory.
      cluster.set(Setting.SHARED_MEMORY, "false");
      // The workers' quick compiler has no intrinsics for the cipher.
      cluster.set(Setting.ENCRYPT, "false");
      ElasticScene scene = new ElasticScene(name, store, cuts, cluster);
      try {
        script.run(scene);
        cluster.close();
        assertThat(scene.missedLimits).as("the outcome was right, but late").isEmpty();
      } catch (Exception | AssertionError e) {
        cluster.saveLogs(Path.of("target", "elastic-logs", name));
        throw e;
      }
    }
  }

  ElasticCluster cluster() {
    return cluster;
  }

  FallibleStore store() {
    return store;
  }

  LoopbackCuts cuts() {
    return cuts;
  }

  /** Starts the group whose state is to be kept, and returns it in rank order. */
  List<String> form(int size) throws IOException, InterruptedException {
    reached = null;
    cluster.resize(size);
    return awaitOneGroup();
  }

  /**
   * Waits until all living processes work in the generation that the store holds, checks their
   * state, and returns them in rank order.
   */
  List<String> awaitOneGroup() throws IOException, InterruptedException {
    List<Event> working = new ArrayList<>();
    cluster.awaitThat(
        "the store holds the group's generation",
        () -> {
          working.clear();
          working.addAll(cluster.awaitWorking(cluster.living(), cluster.generation()));
          return store.roster().filter(it -> it.generation() == cluster.generation()).isPresent();
        });
    cluster.storeRemembers();
    noteProgress(cluster.living());
    return rosterOf(working);
  }

  /** Checks that these members have the group's state, and raises the least that must be kept. */
  void noteProgress(List<String> members) throws IOException, InterruptedException {
    List<State> states = new ArrayList<>();
    for (String id : members) {
      states.add(State.decode(cluster.ask(id, "progress").text()));
      if (reached != null) {
        checkCopies(id);
        assertThat(states.get(states.size() - 1).origin())
            .as("state was lost: the origin of %s's", id)
            .isEqualTo(reached.origin());
      }
    }
    // A step can end on some members only.
    long steps = states.stream().mapToLong(State::steps).min().orElseThrow() - 1;
    reached = new State(states.get(0).origin(), steps);
    reachedIn = cluster.generation();
  }

  /** A member that had the group's state must never have copied a lesser one over it. */
  private void checkCopies(String id) {
    List<Event> copies = cluster.events(id, "RESUMED");
    List<Event> replaced = cluster.events(id, "HAD");
    for (int i = 0; i < copies.size(); i++) {
      State had = State.decode(replaced.get(i).text());
      State copy = State.decode(copies.get(i).text());
      long generation = copies.get(i).generation();
      if (generation > reachedIn && had.origin() == reached.origin()) {
        assertThat(
                copy.origin() == had.origin()
                    && copy.steps() >= Math.min(had.steps(), reached.steps()))
            .as(
                "state was lost: in generation %s, %s had %s and took %s",
                generation, id, had, copy)
            .isTrue();
      }
    }
  }

  /**
   * Cuts one member off, and loses the write with which the others drop it. So it drops them in
   * turn, and two groups work.
   *
   * @return what keeps them from the store and from each other
   */
  TestBed.Filter splitByLosingAWrite(String loner) throws Exception {
    List<String> all = cluster.living();
    List<String> others = all.stream().filter(id -> !id.equals(loner)).toList();
    long last = cluster.generation();
    cluster.storeForgets();
    cluster.order(List.of(loner), "lose-store");
    RosterStore.Entry backup = store.backUp();
    TestBed.Filter cut = cluster.cutOff(loner);
    cluster.awaitWorking(others, last + 1);
    cluster.order(others, "lose-store");
    store.restore(backup);
    cluster.order(loner, "regain-store");
    cluster.awaitWorking(List.of(loner), last + 1);
    return () -> {
      cut.remove();
      try {
        for (String id : others) {
          cluster.order(id, "regain-store");
        }
      } catch (IOException e) {
        throw new AssertionError("a member has ended:\n" + cluster.tails(), e);
      }
    };
  }

  /** A miss fails the scene only at its end, so that a busy machine cannot hide a wrong outcome. */
  void checkTime(long millis, Duration limit) {
    System.out.println("timed: " + name + ": " + millis + " ms");
    if (millis > limit.toMillis()) {
      missedLimits.add(millis + " ms, with a limit of " + limit.toMillis());
    }
  }
}
