package io.nuvec.distributed.faults;

import io.nuvec.distributed.support.SharedFolder;
import io.nuvec.distributed.support.TestBed;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.TimeUnit;

/**
 * Two to five members on a file store make checked calls through one change after another. The
 * first two are never ended, so that a leak would add up in them.
 */
final class ElasticSoak {
  private static final int MOST_MEMBERS = 5;

  private final ElasticCluster cluster;
  private final Random random;
  private final Duration timeout;
  private final List<String> kept;

  private ElasticSoak(ElasticCluster cluster, Random random, Duration timeout) {
    this.timeout = timeout;
    this.cluster = cluster;
    this.random = random;
    kept = cluster.resize(2);
  }

  static void run(int faults, Random random, Duration timeout)
      throws IOException, InterruptedException {
    try (LoopbackCuts cuts = new LoopbackCuts();
        SharedFolder store = SharedFolder.start();
        ElasticCluster cluster =
            new ElasticCluster(store, timeout, cuts, ElasticWorker.MIXED_CALLS)) {
      new ElasticSoak(cluster, random, timeout).soak(faults);
    }
  }

  private void soak(int faults) throws IOException, InterruptedException {
    List<String> full = cluster.resize(MOST_MEMBERS);
    List<Usage> before = kept.stream().map(this::usage).toList();
    cluster.kill(full.get(MOST_MEMBERS - 1));
    cluster.awaitChangeTo(cluster.living());
    for (int number = 1; number <= faults; number++) {
      Fault fault = nextFault();
      System.out.printf(
          "%4d %-18s ", number, fault.name().toLowerCase(Locale.ROOT).replace('_', '-'));
      Thread.sleep(random.nextInt(200));
      long start = System.nanoTime();
      long earliest = cluster.generation() + (strike(fault) ? 1 : 0);
      cluster.awaitWorking(cluster.living(), earliest);
      System.out.printf(
          "generation %d of %d at work after %d ms%n",
          cluster.generation(),
          cluster.living().size(),
          TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
    }
    cluster.resize(MOST_MEMBERS);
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
  private boolean strike(Fault fault) throws IOException, InterruptedException {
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
    }
    return fault != Fault.KILL_WHILE_JOINING
        && fault != Fault.SHORT_STOP
        && fault != Fault.CUT_PAIR;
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
    CUT_PAIR(0, 0);

    final int growth;
    final int endings;

    Fault(int growth, int endings) {
      this.growth = growth;
      this.endings = endings;
    }
  }
}
