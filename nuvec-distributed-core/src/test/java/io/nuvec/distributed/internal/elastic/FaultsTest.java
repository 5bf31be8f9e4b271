package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What the protocol promises when members pause, the store lies or one host is bad, in virtual
 * time.
 */
@Timeout(60)
class FaultsTest {
  private static final long TIMEOUT = 5000;

  private Simulation simulation = new Simulation(new Rules(1, 1024, 1000, TIMEOUT), 1);

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void membersThatWereTakenForDeadComeBeforeThoseThatWentOnWithoutThem(boolean paused) {
    List<SimulatedProcess> group = simulation.startGroup(3);
    History state = group.get(0).history;
    SimulatedProcess newcomer = simulation.start();
    if (paused) {
      group.forEach(member -> member.stall(3 * TIMEOUT));
    } else {
      simulation.partition(group);
      group.forEach(member -> member.hasStore = false);
    }
    simulation.timeUntilWorking(List.of(newcomer));
    simulation.heal();
    group.forEach(member -> member.hasStore = true);

    assertAllWorkWith(state);
    assertThat(simulation.working()).endsWith(newcomer);
    assertThat(newcomer.warnings)
        .singleElement()
        .asString()
        .contains("older one's members come first");
  }

  @Test
  void aTenureEndsWithAGenerationWithoutTheMemberAndNotWithOneThatNeverLinked() {
    List<SimulatedProcess> group = simulation.startGroup(4);
    SimulatedProcess steady = group.get(0);
    SimulatedProcess frozen = group.get(1);
    group.get(3).kill();
    simulation.timeUntil(() -> simulation.store.generation().number() == 2);
    group.get(2).kill();
    simulation.timeUntilWorking(simulation.living());
    assertThat(simulation.store.history()).doesNotContain(": 2 links").contains(": 3 links");
    assertThat(simulation.living()).extracting(SimulatedProcess::memberSince).containsOnly(1L);

    frozen.stall(3 * TIMEOUT);
    simulation.timeUntilWorking(List.of(steady));
    simulation.timeUntilWorking(simulation.living());

    assertThat(steady.memberSince()).isOne();
    assertThat(frozen.memberSince()).isEqualTo(5);
  }

  @Test
  void anOlderLineageGetsIntoAFullGroup() {
    simulation = new Simulation(new Rules(1, 1, 1000, TIMEOUT), 1);
    SimulatedProcess member = simulation.startGroup(1).get(0);
    member.stall(3 * TIMEOUT);
    simulation.timeUntilWorking(List.of(simulation.start()));

    simulation.timeUntilWorking(List.of(member));
  }

  @Test
  void aMemberRefusesAGenerationThatABlankProcessLeads() {
    SimulatedProcess member = simulation.startGroup(1).get(0);
    History state = member.history;
    SimulatedProcess newcomer = simulation.start();
    simulation.store.put(new Generation(2, 2, List.of(newcomer.peer, member.peer), Lineage.NONE));

    assertAllWorkWith(state);
    assertThat(simulation.store.generation().number()).isEqualTo(3);
  }

  @Test
  void beingListedOrLinkedIsNotHavingWorked() {
    SimulatedProcess member = simulation.startGroup(1).get(0);
    History state = member.history;
    simulation.longestCopy = Integer.MAX_VALUE;
    SimulatedProcess newcomer = simulation.start();
    simulation.timeUntilWorking(simulation.living());
    simulation.longestCopy = 1;
    member.stall(3 * TIMEOUT);
    simulation.timeUntilWorking(List.of(newcomer));

    assertAllWorkWith(state);
  }

  @Test
  void aMemberClaimsNothingForALineageThatEndedWithoutIt() {
    List<SimulatedProcess> group = simulation.startGroup(2);
    group.get(0).stall(4 * TIMEOUT);
    simulation.timeUntilWorking(List.of(group.get(1)));
    group.get(1).leave();
    SimulatedProcess newcomer = simulation.start();
    simulation.timeUntilWorking(List.of(newcomer));

    assertAllWorkWith(newcomer.history);
  }

  @ParameterizedTest
  @CsvSource({"0,4000", "1,4000", "0,29000", "1,29000"})
  void aPauseUnderTheTimeoutCostsNoPlaceEvenDuringAChange(int rank, long pause) {
    simulation = new Simulation(new Rules(1, 1024, 1000, 30_000), 1);
    List<SimulatedProcess> group = simulation.startGroup(2);
    SimulatedProcess paused = group.get(rank);
    History state = paused.history;
    simulation.start();
    simulation.start();
    simulation.timeUntil(() -> simulation.store.generation().size() == 4);
    group.get(1 - rank).kill();
    paused.stall(pause);

    assertAllWorkWith(state);
    assertThat(simulation.store.generation().number()).isEqualTo(3);
    assertThat(simulation.working()).startsWith(paused);
  }

  @ParameterizedTest
  @CsvSource({"0,1", "0,2", "0,3", "0,4", "1,1", "1,2"})
  void aStoreThatComesBackEmptyCostsNoState(int changes, long seed) {
    simulation = new Simulation(simulation.rules, seed);
    History state = simulation.startGroup(3).get(0).history;
    for (int i = 0; i < changes; i++) {
      simulation.start();
      assertAllWorkWith(state);
    }
    List<SimulatedProcess> members = simulation.working();
    members.forEach(member -> member.hasStore = false);
    simulation.store.delete();
    simulation.timeUntilWorking(List.of(simulation.start()));
    members.forEach(member -> member.hasStore = true);

    assertThat(assertAllWorkWith(state)).isLessThan(TIMEOUT + 3000);
    assertThat(simulation.store.generation().number()).isGreaterThan(1 + changes);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4})
  void twoGroupsWithOneNumberMergeUnderAHigherOne(long seed) {
    simulation = new Simulation(simulation.rules, seed);
    List<SimulatedProcess> group = simulation.startGroup(2);
    History state = group.get(0).history;
    long backup = simulation.now;
    group.get(0).kill();
    simulation.timeUntilWorking(simulation.living());
    SimulatedProcess newcomer = simulation.start();
    simulation.partition(List.of(newcomer));
    group.get(1).hasStore = false;
    simulation.store.restore(backup);
    simulation.timeUntilWorking(List.of(newcomer));
    assertThat(newcomer.generation.number()).isEqualTo(group.get(1).generation.number());
    simulation.heal();
    group.get(1).hasStore = true;

    assertThat(assertAllWorkWith(state)).isLessThan(TIMEOUT + 3000);
    assertThat(simulation.store.generation().number()).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3})
  void aHostThatDropsLargePacketsIsKeptOutAndToldWhy(int rank) {
    List<SimulatedProcess> others = new ArrayList<>(simulation.startGroup(4));
    SimulatedProcess bad = others.remove(rank);
    bad.dropsLargePackets = true;

    assertThat(simulation.timeUntilWorking(others)).isLessThan(2 * TIMEOUT + 3000);
    assertUndisturbedFor(20 * TIMEOUT);
    assertThat(bad.waitReason().description()).contains("large packets", "MTU");
    bad.mend();
    assertThat(simulation.timeUntilWorking(simulation.living())).isLessThan(TIMEOUT);
  }

  @Test
  void aNewcomerThatDropsLargePacketsCostsNoGeneration() {
    simulation.startGroup(3);
    SimulatedProcess bad = simulation.start();
    bad.dropsLargePackets = true;

    assertUndisturbedFor(20 * TIMEOUT);
    assertThat(bad.waitReason().description()).contains("large packets");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3})
  void aMemberThatKeepsFailingGenerationsIsLeftOutForLongerEachTime(int rank) {
    List<SimulatedProcess> others = new ArrayList<>(simulation.startGroup(4));
    SimulatedProcess bad = others.remove(rank);
    bad.losesData = true;

    for (long pause : List.of(10, 20, 40)) {
      simulation.timeUntil(
          () ->
              bad.waitReason() != null
                  && bad.waitReason().description().contains("out for " + pause + " s"));
      assertThat(bad.waitReason().description()).contains("nothing arrived");
    }
    simulation.timeUntilWorking(others);
    assertUndisturbedFor(35_000);
    bad.mend();
    simulation.timeUntilWorking(simulation.living());
  }

  @Test
  void theOthersGoOnWithoutALeaderThatCannotBeDialled() {
    List<SimulatedProcess> group = simulation.startGroup(4);
    group.get(0).undiallableSince = simulation.now;
    group.get(3).kill();

    assertThat(simulation.timeUntilWorking(group.subList(1, 3))).isLessThan(2 * TIMEOUT + 3000);
    assertUndisturbedFor(10 * TIMEOUT);
  }

  @Test
  void changesDoNotWaitForTheLeaseOfALeaderThatCannotWrite() {
    simulation = new Simulation(new Rules(1, 1024, 1000, 30_000), 1);
    List<SimulatedProcess> group = simulation.startGroup(3);
    group.get(0).hasStore = false;

    group.get(2).kill();
    assertThat(simulation.timeUntilWorking(simulation.living())).isLessThan(1500);
    simulation.start();
    assertThat(simulation.timeUntilWorking(simulation.living())).isLessThan(2000);
    assertThat(simulation.working()).startsWith(group.get(0), group.get(1));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 3})
  void aReadOnlyStoreIsNamedWithoutABreakAlsoToNewcomers(int members) {
    List<SimulatedProcess> group = members == 0 ? List.of() : simulation.startGroup(members);
    simulation.store.readOnly = true;
    SimulatedProcess newcomer = simulation.start();
    simulation.run(TIMEOUT);

    for (int i = 0; i < 500; i++) {
      simulation.run(100);
      assertThat(newcomer.waitReason().description()).contains("read-only");
      group.stream()
          .limit(1)
          .forEach(
              leader ->
                  assertThat(leader.participant.standing().storeProblem())
                      .isEqualTo(SimulatedStore.READ_ONLY));
    }
    simulation.store.readOnly = false;
    assertThat(simulation.timeUntilWorking(simulation.living())).isLessThan(TIMEOUT);
    simulation.run(TIMEOUT);
    assertThat(simulation.working().get(0).participant.standing().storeProblem()).isNull();
  }

  @Test
  void readsThatLagAreNamed() {
    List<SimulatedProcess> group = simulation.startGroup(3);
    simulation.store.lag = 3 * TIMEOUT;
    simulation.run(TIMEOUT);
    group.get(2).kill();
    simulation.run(1000);

    for (SimulatedProcess member : simulation.living()) {
      assertThat(member.waitReason().description()).contains("lag", "primary");
    }
  }

  @Test
  void somebodyTakesOverThroughASlowStoreAndKeepsItsPlace() {
    simulation.store.slowness = 3000;
    simulation.startGroup(1).get(0).kill();
    simulation.timeUntilWorking(List.of(simulation.start()));

    simulation.partition(List.of(simulation.start()));
    assertUndisturbedFor(40 * TIMEOUT);
  }

  /** Returns how long it took until they worked. */
  private long assertAllWorkWith(History state) {
    long took = simulation.timeUntil(() -> simulation.working().containsAll(simulation.living()));
    simulation.copyState();
    assertThat(simulation.living()).extracting(member -> member.history).containsOnly(state);
    return took;
  }

  private void assertUndisturbedFor(long millis) {
    Generation before = simulation.store.generation();
    simulation.run(millis);
    assertThat(simulation.store.generation()).as(simulation.store::history).isEqualTo(before);
    assertThat(simulation.working()).isNotEmpty();
  }
}
