package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Prerequisites;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Throws random faults at a simulated group, then lets it settle with some cuts left in place. The
 * store checks each write, and each process the state that it copies. {@code
 * -Dnuvec.schedules=10000} runs more schedules, and {@code -Dnuvec.schedules.first=SEED} starts at
 * one that failed.
 */
class RandomSchedulesTest {
  private static final int MOST_LIVING = 8;

  @Test
  @Timeout(value = 20, unit = TimeUnit.MINUTES)
  void everyScheduleEndsWithTheLargestConnectedSetAtRest() {
    long first = Long.getLong("nuvec.schedules.first", 0);
    long count = Long.getLong("nuvec.schedules", Prerequisites.isFullRun() ? 2500 : 600);
    for (long seed = first; seed < first + count; seed++) {
      Simulation simulation = new Simulation(rules(new Random(~seed * 7919)), seed);
      try {
        disturb(simulation);
        settle(simulation);
        checkLargestSetWorks(simulation);
        checkOneGroup(simulation);
        checkRest(simulation);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError(
            "schedule %s with %s:%n%s%n%s"
                .formatted(seed, simulation.rules, simulation.store.history(), e.getMessage()),
            e);
      }
    }
  }

  private static Rules rules(Random random) {
    int minSize = random.nextInt(4) == 0 ? 2 + random.nextInt(2) : 1;
    int maxSize = random.nextInt(4) == 0 ? 3 + random.nextInt(3) : 1024;
    return new Rules(minSize, maxSize, 500L * random.nextInt(3), 1000L << random.nextInt(3));
  }

  private static void disturb(Simulation simulation) {
    Random random = simulation.random;
    simulation.cutsRefuse = random.nextInt(4) == 0;
    simulation.messageFaults = random.nextBoolean() ? 0 : random.nextDouble(0.3);
    simulation.store.faults = random.nextBoolean() ? 0 : random.nextDouble(0.3);
    simulation.crashes = random.nextBoolean() ? 0 : random.nextDouble(0.01);
    simulation.longestCopy = random.nextBoolean() ? 1 : 1000;
    for (int left = 1 + random.nextInt(6); left > 0; left--) {
      simulation.start();
    }
    for (int left = 4 + random.nextInt(12); left > 0; left--) {
      simulation.run(random.nextInt(random.nextBoolean() ? 300 : 5000));
      injectFault(simulation);
    }
  }

  private static void injectFault(Simulation simulation) {
    Random random = simulation.random;
    List<SimulatedProcess> living = simulation.living();
    if (living.isEmpty()) {
      simulation.start();
      return;
    }
    SimulatedProcess one = living.get(random.nextInt(living.size()));
    SimulatedProcess other = living.get(random.nextInt(living.size()));
    int fault = random.nextInt(26);
    simulation.store.note("fault " + fault + " on " + one + " and " + other);
    switch (fault) {
      case 0 -> one.kill();
      case 1 -> one.leave();
      case 2 -> one.stall(random.nextLong(3 * simulation.rules.timeout()));
      case 3 -> simulation.partition(List.of(one));
      case 4 -> simulation.partition(living.stream().filter(any -> random.nextBoolean()).toList());
      case 5 -> {
        if (!one.equals(other)) {
          simulation.cutOneWay(one, other);
        }
      }
      case 6 -> simulation.heal();
      case 7 -> simulation.store.down = !simulation.store.down;
      case 8 -> one.hasStore = !one.hasStore;
      case 9 -> simulation.after(random.nextInt(5000), simulation.start("bad", "wrong")::kill);
      case 10 -> crashAgainAndAgain(simulation, 4);
      case 11 -> simulation.store.writesToLose++;
      case 12 -> simulation.store.restore(random.nextLong(simulation.now + 1));
      case 13 -> simulation.store.delete();
      case 14 -> simulation.store.lag = random.nextInt(3) * simulation.rules.timeout();
      case 15 -> simulation.store.slowness = random.nextInt(3) * 1500L;
      case 16 -> simulation.store.readOnly = !simulation.store.readOnly;
      case 17 -> simulation.store.mend();
      case 18 -> one.dropsLargePackets = true;
      case 19 -> one.losesData = true;
      case 20 ->
          simulation.working().stream()
              .limit(1)
              .forEach(leader -> leader.undiallableSince = simulation.now);
      case 21 -> {
        long pause = random.nextLong(4 * simulation.rules.timeout());
        simulation.working().forEach(member -> member.stall(pause));
        simulation.start();
      }
      case 22 -> simulation.working().forEach(SimulatedProcess::leave);
      default -> {
        if (living.size() < MOST_LIVING) {
          simulation.start();
        }
      }
    }
  }

  private static void crashAgainAndAgain(Simulation simulation, int times) {
    SimulatedProcess process = simulation.start("crasher", "right");
    simulation.after(
        simulation.random.nextInt(2000),
        () -> {
          process.kill();
          if (times > 1) {
            crashAgainAndAgain(simulation, times - 1);
          }
        });
  }

  private static void settle(Simulation simulation) {
    simulation.messageFaults = 0;
    simulation.crashes = 0;
    simulation.store.mend();
    for (SimulatedProcess process : simulation.processes) {
      process.hasStore = true;
      process.losesData = false;
      if (process.isUndiallable()) {
        // Its generation would run on with the connections that it has.
        process.abort();
      }
    }
    if (simulation.random.nextBoolean()) {
      simulation.store.note("healed");
      simulation.heal();
    }
    simulation.store.note("settling");
    // The latest answer of the store, a probation, and then a few changes in a row.
    simulation.run(25_000 + 8 * simulation.rules.timeout());
    for (int waits = 0;
        waits < 4 && simulation.living().stream().anyMatch(RandomSchedulesTest::hasStrikes);
        waits++) {
      simulation.run(8 * simulation.rules.timeout());
    }
  }

  private static boolean hasStrikes(SimulatedProcess process) {
    return process.waitReason() != null
        && process.waitReason().description().contains("tried again");
  }

  private static void checkOneGroup(Simulation simulation) {
    Generation stored = simulation.store.generation();
    for (SimulatedProcess process : simulation.living()) {
      assertThat(process.generation).as("what %s knows", process).isEqualTo(stored);
    }
    assertThat(simulation.working().stream().map(member -> member.history).distinct())
        .as("their states")
        .doesNotContainNull()
        .hasSizeLessThan(2);
  }

  /**
   * A process that has never served may not push members out, so sets without one that has count
   * only if they include the whole group.
   */
  private static void checkLargestSetWorks(Simulation simulation) {
    Rules rules = simulation.rules;
    List<SimulatedProcess> members =
        simulation.store.generation().members().stream()
            .map(simulation::process)
            .filter(member -> member.alive)
            .toList();
    int largest = 0;
    for (List<SimulatedProcess> set : connectedSets(simulation)) {
      if (set.containsAll(members)
          || set.stream().anyMatch(one -> one.hasServed && !members.contains(one))) {
        largest = Math.max(largest, Math.min(set.size(), rules.maxSize()));
      }
    }
    assertThat(simulation.working()).hasSize(largest < rules.minSize() ? 0 : largest);
  }

  private static List<List<SimulatedProcess>> connectedSets(Simulation simulation) {
    List<List<SimulatedProcess>> sets = new ArrayList<>(List.of(List.of()));
    for (SimulatedProcess next : simulation.living()) {
      for (List<SimulatedProcess> set : List.copyOf(sets)) {
        if (set.stream().allMatch(one -> simulation.canWorkTogether(one, next))) {
          sets.add(new ArrayList<>(set));
          sets.get(sets.size() - 1).add(next);
        }
      }
    }
    return sets;
  }

  private static void checkRest(Simulation simulation) {
    RosterRecord before = simulation.store.record();
    long writes = simulation.store.writes;
    simulation.run(2 * simulation.rules.timeout());
    if (before != null) {
      assertThat(simulation.store.generation()).isEqualTo(before.generation());
      assertThat(simulation.store.record().claims()).isEqualTo(before.claims());
    }
    assertThat(simulation.store.writes - writes).as("writes at rest").isLessThanOrEqualTo(7);
  }
}
