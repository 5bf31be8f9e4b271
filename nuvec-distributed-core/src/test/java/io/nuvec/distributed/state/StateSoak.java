package io.nuvec.distributed.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.state.SoakWorker.Report;
import io.nuvec.distributed.support.TestBed;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Two to four processes train through one fault after another. Every state that one reports must
 * have the bits of an undisturbed process, and no fault may cost steps that a survivor had.
 */
@Command(
    name = "scripts/soak-state",
    description = "Injects seeded random faults into training, and checks every bit of its state.",
    showDefaultValues = true)
public final class StateSoak implements Callable<Integer> {
  private static final int LEAST_MEMBERS = 2;
  private static final int MOST_MEMBERS = 4;
  private static final Duration LOAD_PAUSE = Duration.ofMillis(200);

  @Option(names = "--faults", paramLabel = "N", description = "How many faults.")
  private int faults = 500;

  @Option(names = "--seed", paramLabel = "S", description = "Chooses the faults and their victims.")
  private long seed = 1;

  @Option(
      names = "--timeout",
      paramLabel = "MILLIS",
      description = "The members' timeout. Raise it on a busy machine.")
  private int timeoutMillis = 500;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this help.")
  boolean help;

  private final Deque<Fault> deck = new ArrayDeque<>();
  private Random random;
  private SoakCluster cluster;
  private long generation;

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new StateSoak()).execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    random = new Random(seed);
    try (SoakCluster started = new SoakCluster(Duration.ofMillis(timeoutMillis))) {
      cluster = started;
      replenish();
      Report first = cluster.awaitWorking(cluster.living());
      generation = first.generation();
      // With one folder empty, a kill of all could begin a second history that outlasts the first.
      while (cluster.ask(cluster.living().get(0)).step() < first.step() + SoakWorker.RUN_STEPS) {
        Thread.sleep(100);
      }
      for (int number = 1; number <= faults; number++) {
        inject(number, nextFault());
      }
      long now = cluster.ask(cluster.living().get(0)).step();
      long last = (now / SoakWorker.RUN_STEPS + 2) * SoakWorker.RUN_STEPS;
      cluster.finishAt(last);
      compareWithUndisturbed(cluster.reports);
      System.out.printf(
          "%d faults, seed %d: %d states up to step %d have the bits of one undisturbed process%n",
          faults, seed, cluster.reports.size(), last);
    }
    return 0;
  }

  /** Deals from a shuffled deck, so that a short soak has many kinds. */
  private Fault nextFault() {
    if (deck.isEmpty()) {
      List<Fault> all = new ArrayList<>(List.of(Fault.values()));
      Collections.shuffle(all, random);
      deck.addAll(all);
    }
    return deck.remove();
  }

  private void inject(int number, Fault fault) throws Exception {
    Thread.sleep(random.nextInt(100));
    long start = System.nanoTime();
    List<String> before = cluster.living();
    long reached = Long.MAX_VALUE;
    for (String id : before) {
      reached = Math.min(reached, cluster.ask(id).step());
    }
    strike(fault);
    replenish();
    boolean anySurvives = !Collections.disjoint(before, cluster.living());
    long least = anySurvives ? reached : cluster.storedStep();
    Report first = cluster.awaitWorking(cluster.living());
    // A generation that the fault did not end began earlier.
    long resumed = first.generation() > generation ? first.step() : reached;
    generation = first.generation();
    System.out.printf(
        "%4d %-22s generation %d of %d from step %d, after %d ms%n",
        number,
        fault.name().toLowerCase(Locale.ROOT).replace('_', '-'),
        generation,
        cluster.living().size(),
        first.step(),
        TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
    assertThat(resumed)
        .as(() -> "no steps are lost:\n" + cluster.tails())
        .isGreaterThanOrEqualTo(least);
  }

  private void strike(Fault fault) throws Exception {
    switch (fault) {
      case JOIN -> {
        makeRoom();
        while (cluster.living().size() < MOST_MEMBERS) {
          cluster.start(Duration.ZERO);
        }
      }
      case KILL -> cluster.kill(List.of(anyMember()));
      case KILL_ALL -> cluster.kill(cluster.living());
      case FREEZE -> freeze(anyMember());
      case CUT -> cut(anyMember());
      case KILL_IN_HEAL -> cluster.kill(List.of(anyMemberInHeal()));
      case FREEZE_IN_HEAL -> freeze(anyMemberInHeal());
      case CUT_IN_HEAL -> cut(anyMemberInHeal());
      case KILL_IN_CHECKPOINT -> cluster.kill(List.of(cluster.awaitWriter()));
      case FREEZE_IN_CHECKPOINT -> freeze(cluster.awaitWriter());
      case KILL_ALL_IN_CHECKPOINT -> {
        cluster.signal(cluster.awaitWriter(), "STOP");
        cluster.kill(cluster.living());
      }
    }
  }

  private String anyMember() {
    return cluster.living().get(random.nextInt(cluster.living().size()));
  }

  /** Returns while a newcomer is half overwritten. */
  private String anyMemberInHeal() throws InterruptedException {
    makeRoom();
    cluster.awaitLoading(cluster.start(LOAD_PAUSE));
    return anyMember();
  }

  private void makeRoom() {
    if (cluster.living().size() == MOST_MEMBERS) {
      cluster.kill(List.of(anyMember()));
    }
  }

  private void replenish() {
    while (cluster.living().size() < LEAST_MEMBERS) {
      cluster.start(Duration.ZERO);
    }
  }

  private void freeze(String id) throws IOException, InterruptedException {
    cluster.signal(id, "STOP");
    Thread.sleep(outageMillis());
    cluster.signal(id, "CONT");
  }

  private void cut(String id) throws InterruptedException {
    TestBed.Filter cut = cluster.cuts.cutOff(id);
    Thread.sleep(outageMillis());
    cut.remove();
  }

  /** Most are long enough to cost the member its place. */
  private long outageMillis() {
    return random.nextLong(timeoutMillis * 3L / 4, timeoutMillis * 2L);
  }

  private static void compareWithUndisturbed(List<Report> reports) {
    Model model = new Model(SoakWorker.WEIGHTS, builder -> builder);
    try (Group alone = Distributed.single()) {
      for (Report report :
          reports.stream().sorted(Comparator.comparingLong(Report::step)).toList()) {
        model.state.run(alone, report.step(), model::gradient);
        assertThat(report.bits()).as("%s", report).isEqualTo(model.bits());
      }
    }
  }

  private enum Fault {
    JOIN,
    KILL,
    KILL_ALL,
    FREEZE,
    CUT,
    KILL_IN_HEAL,
    FREEZE_IN_HEAL,
    CUT_IN_HEAL,
    KILL_IN_CHECKPOINT,
    FREEZE_IN_CHECKPOINT,
    KILL_ALL_IN_CHECKPOINT
  }
}
