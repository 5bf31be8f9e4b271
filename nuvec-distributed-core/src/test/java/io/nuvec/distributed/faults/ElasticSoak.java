package io.nuvec.distributed.faults;

import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.support.TestBed;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Two to five members on a file store make checked calls through one fault after another. After
 * each they must be one group again, with its state. The first two are never ended, so that a leak
 * would add up in them.
 */
final class ElasticSoak {
  private static final int MOST_MEMBERS = 5;
  private static final Set<Fault> MAY_PASS_UNSEEN =
      Set.of(
          Fault.KILL_WHILE_JOINING,
          Fault.SHORT_STOP,
          Fault.CUT_PAIR,
          Fault.LARGE_PACKETS_LOST,
          Fault.STORE_EMPTIED,
          Fault.STORE_RESTORED,
          Fault.STORE_READ_ONLY);

  private final ElasticScene scene;
  private final ElasticCluster cluster;
  private final FallibleStore store;
  private final Random random;
  private final Duration timeout;
  private final List<RosterStore.Entry> backups = new ArrayList<>();
  private List<String> kept;

  private ElasticSoak(ElasticScene scene, Random random, Duration timeout) {
    this.scene = scene;
    this.random = random;
    this.timeout = timeout;
    cluster = scene.cluster();
    store = scene.store();
  }

  static void run(int faults, Random random, Duration timeout) throws Exception {
    ElasticScene.play(
        "soak-" + ProcessHandle.current().pid(),
        FallibleStore.folder(),
        timeout,
        ElasticWorker.MIXED_CALLS,
        scene -> new ElasticSoak(scene, random, timeout).soak(faults));
  }

  private void soak(int faults) throws Exception {
    kept = scene.form(2);
    cluster.resize(MOST_MEMBERS);
    List<Usage> before = kept.stream().map(this::usage).toList();
    cluster.kill(cluster.living().get(MOST_MEMBERS - 1));
    scene.awaitOneGroup();
    for (int number = 1; number <= faults; number++) {
      backups.add(store.backUp());
      Fault fault = nextFault();
      System.out.printf(
          "%4d %-18s ", number, fault.name().toLowerCase(Locale.ROOT).replace('_', '-'));
      Thread.sleep(random.nextInt(200));
      long start = System.nanoTime();
      long earliest = cluster.generation() + (strike(fault) ? 1 : 0);
      cluster.awaitWorking(cluster.living(), earliest);
      scene.awaitOneGroup();
      System.out.printf(
          "generation %d of %d at work after %d ms%n",
          cluster.generation(),
          cluster.living().size(),
          TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
    }
    cluster.resize(MOST_MEMBERS);
    scene.awaitOneGroup();
    Soak.assertNoGrowth(before, index -> usage(kept.get(index)));
  }

  private Fault nextFault() {
    int size = cluster.living().size();
    while (true) {
      Fault fault = Fault.values()[random.nextInt(Fault.values().length)];
      if (size + fault.growth <= MOST_MEMBERS && size - fault.endings >= kept.size()) {
        return fault;
      }
    }
  }

  /** Returns whether the fault must cost a generation. */
  private boolean strike(Fault fault) throws Exception {
    List<String> others = new ArrayList<>(cluster.living());
    int spared = fault.endings > 0 ? kept.size() : 0;
    String victim = others.remove(spared + random.nextInt(others.size() - spared));
    switch (fault) {
      case JOIN -> cluster.start();
      case JOIN_TWO -> List.of(1, 2).forEach(each -> cluster.start());
      case KILL -> cluster.kill(victim);
      case KILL_TWO -> cluster.kill(victim, others.get(others.size() - 1));
      case TERMINATE -> cluster.terminate(victim);
      case KILL_WHILE_JOINING -> {
        String newcomer = cluster.start();
        cluster.await(newcomer, "READY");
        Thread.sleep(1000 + random.nextInt(1500));
        cluster.kill(newcomer);
      }
      case KILL_DURING_JOIN -> {
        cluster.await(cluster.start(), "READY");
        Thread.sleep(1000 + random.nextInt(1500));
        cluster.kill(victim);
      }
      case LONG_STOP -> {
        cluster.signal(victim, "STOP");
        cluster.awaitChangeTo(others);
        scene.noteProgress(others);
        cluster.signal(victim, "CONT");
      }
      case SHORT_STOP -> {
        cluster.signal(victim, "STOP");
        Thread.sleep(random.nextLong(2 * timeout.toMillis()));
        cluster.signal(victim, "CONT");
      }
      case CUT_OFF -> {
        // Of two that both have the store, the senior would go on.
        cluster.order(
            victim, others.size() > 1 && random.nextBoolean() ? "regain-store" : "lose-store");
        TestBed.Filter cut = cluster.cutOff(victim);
        cluster.awaitChangeTo(others);
        cut.remove();
        cluster.order(victim, "regain-store");
      }
      case CUT_PAIR -> {
        TestBed.Filter cut = cluster.cutBetween(victim, others.get(random.nextInt(others.size())));
        Thread.sleep(random.nextLong(4 * timeout.toMillis()));
        cut.remove();
      }
      case LARGE_PACKETS_LOST -> {
        TestBed.Filter filter = scene.cuts().dropPacketsLargerThan(victim, 1000);
        if (others.size() > 1) {
          cluster.awaitChangeTo(others);
        } else {
          // Of two, nobody can tell which is at fault.
          Thread.sleep(2 * timeout.toMillis());
        }
        filter.remove();
      }
      case STORE_EMPTIED, STORE_RESTORED -> {
        cluster.storeForgets();
        cluster.order(cluster.living(), "lose-store");
        if (fault == Fault.STORE_EMPTIED) {
          store.empty();
        } else {
          store.restore(backups.get(random.nextInt(backups.size())));
        }
        cluster.order(cluster.living(), "regain-store");
        perhapsChange();
      }
      case STORE_LOSES_WRITE -> scene.splitByLosingAWrite(victim).remove();
      case STORE_SLOW -> {
        cluster.order(cluster.living(), "slow-store " + random.nextLong(timeout.toMillis() / 2));
        change();
        cluster.awaitChangeTo(cluster.living());
        cluster.order(cluster.living(), "regain-store");
      }
      case STORE_READ_ONLY -> {
        store.setReadOnly(true);
        perhapsChange();
        Thread.sleep(random.nextLong(2 * timeout.toMillis()));
        store.setReadOnly(false);
      }
    }
    return !MAY_PASS_UNSEEN.contains(fault);
  }

  private void perhapsChange() {
    if (random.nextBoolean()) {
      change();
    }
  }

  private void change() {
    List<String> members = cluster.living();
    if (members.size() > kept.size() + 1) {
      cluster.kill(members.get(members.size() - 1));
    } else {
      cluster.start();
    }
  }

  private Usage usage(String id) {
    try {
      cluster.order(id, "usage");
      return Usage.decode(cluster.await(id, "USAGE").text());
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(id + " did not report its usage", e);
    }
  }

  private enum Fault {
    JOIN(1, 0),
    JOIN_TWO(2, 0),
    KILL(0, 1),
    KILL_TWO(0, 2),
    TERMINATE(0, 1),
    KILL_WHILE_JOINING(1, 0),
    KILL_DURING_JOIN(1, 1),
    LONG_STOP(0, 0),
    SHORT_STOP(0, 0),
    CUT_OFF(0, 0),
    CUT_PAIR(0, 0),
    LARGE_PACKETS_LOST(0, 0),
    STORE_EMPTIED(0, 0),
    STORE_RESTORED(0, 0),
    STORE_LOSES_WRITE(0, 0),
    STORE_SLOW(0, 0),
    STORE_READ_ONLY(0, 0);

    final int growth;
    final int endings;

    Fault(int growth, int endings) {
      this.growth = growth;
      this.endings = endings;
    }
  }
}
