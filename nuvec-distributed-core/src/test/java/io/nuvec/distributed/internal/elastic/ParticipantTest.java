package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The protocol's promises one by one, in virtual time and with the default settings. */
@Timeout(60)
class ParticipantTest {
  private static final long TIMEOUT = 30_000;

  private Simulation simulation = new Simulation(new Rules(1, 1024, 1000, TIMEOUT), 1);

  @Test
  void thoseThatStartTogetherAreTheFirstGeneration() {
    simulation.startGroup(8);

    assertThat(simulation.store.generation().number()).isEqualTo(1);
    assertThat(simulation.now).isLessThan(2000);
  }

  @ParameterizedTest
  @CsvSource({"2,0,0", "2,1,1", "3,0,1", "5,0,0", "5,3,3", "5,0,1", "5,2,4", "64,0,1"})
  void survivorsTakeOverWithoutWaitingForTheLease(int size, int first, int second) {
    List<SimulatedProcess> group = simulation.startGroup(size);
    group.get(first).kill();
    group.get(second).kill();

    List<SimulatedProcess> survivors = group.stream().filter(member -> member.alive).toList();
    assertThat(simulation.timeUntilWorking(survivors)).isLessThan(1000);
    assertThat(simulation.working()).isEqualTo(survivors);
  }

  @ParameterizedTest
  @CsvSource({"2,0", "2,1", "3,0", "5,0", "5,1", "5,4"})
  void aFrozenMemberIsDroppedAndComesBackLast(int size, int rank) {
    List<SimulatedProcess> group = simulation.startGroup(size);
    simulation.run(9500);
    group.get(rank).stall(2 * TIMEOUT);

    checkDroppedAndBackLast(group, rank);
  }

  @ParameterizedTest
  @CsvSource({
    "2,0,false",
    "2,1,true",
    "3,0,true",
    "3,0,false",
    "5,0,true",
    "5,1,true",
    "5,4,false"
  })
  void aMemberThatIsCutOffIsDroppedAndComesBackLast(int size, int rank, boolean hasStore) {
    List<SimulatedProcess> group = simulation.startGroup(size);
    simulation.partition(List.of(group.get(rank)));
    group.get(rank).hasStore = hasStore;
    simulation.after(2 * TIMEOUT, simulation::heal);

    checkDroppedAndBackLast(group, rank);
  }

  @Test
  void ofTwoThatCannotReachEachOtherTheJuniorGoes() {
    List<SimulatedProcess> group = simulation.startGroup(5);
    simulation.cutOneWay(group.get(3), group.get(1));

    simulation.timeUntilWorking(without(group, 3));
    checkNoChangeFor(3 * TIMEOUT);
  }

  @Test
  void aSetOfTheSameSizeDoesNotReplaceTheLeaders() {
    List<SimulatedProcess> group = simulation.startGroup(4);
    simulation.partition(group.subList(0, 2));

    simulation.timeUntilWorking(group.subList(0, 2));
    checkNoChangeFor(3 * TIMEOUT);

    group.get(1).kill();
    simulation.timeUntilWorking(group.subList(2, 4));
    assertThat(simulation.working()).isEqualTo(group.subList(2, 4));
  }

  @Test
  void aRestartUnderTheSameNameIsANewcomer() {
    List<SimulatedProcess> group = simulation.startGroup(3);
    group.get(0).kill();
    SimulatedProcess again = simulation.start(group.get(0).peer.memberId(), "right");

    simulation.timeUntilWorking(simulation.living());
    assertThat(simulation.working()).containsExactly(group.get(1), group.get(2), again);
  }

  @Test
  void aNewcomerWithAnotherKeyOrNoRouteToAMemberCostsNoGeneration() {
    List<SimulatedProcess> group = simulation.startGroup(3);
    SimulatedProcess wrongKey = simulation.start("bad", "wrong");
    SimulatedProcess noRoute = simulation.start();
    simulation.cutOneWay(group.get(2), noRoute);

    checkNoChangeFor(3 * TIMEOUT);
    assertThat(wrongKey.waitReason().kind()).isEqualTo(JoinWaitReason.Kind.MISCONFIGURED);
    assertThat(noRoute.waitReason().description()).contains(group.get(2).toString());
  }

  @ParameterizedTest
  @ValueSource(ints = {1000, 1500, 3000})
  void theGroupWorksBesideANewcomerThatKeepsCrashing(int life) {
    simulation.startGroup(3);
    for (int start = 0; start < 60_000; start += life) {
      simulation.after(start, () -> simulation.after(life, simulation.start()::kill));
    }
    simulation.run(60_000);

    assertThat(simulation.store.generation().number()).as("a change in 3 s at most").isLessThan(20);
  }

  @Test
  void anOutageOfTheStoreOnlyDelaysChanges() {
    List<SimulatedProcess> group = simulation.startGroup(3);
    simulation.store.down = true;
    SimulatedProcess newcomer = simulation.start();

    checkNoChangeFor(2 * TIMEOUT);
    assertThat(newcomer.waitReason().kind()).isEqualTo(JoinWaitReason.Kind.STORE);
    simulation.store.down = false;
    assertThat(simulation.timeUntilWorking(simulation.living())).isLessThan(3000);
    assertThat(simulation.working()).startsWith(group.toArray(SimulatedProcess[]::new));
  }

  @Test
  void anotherMemberWritesForALeaderThatHasLostTheStore() {
    List<SimulatedProcess> group = simulation.startGroup(3);
    group.get(0).hasStore = false;
    SimulatedProcess newcomer = simulation.start();
    simulation.timeUntilWorking(simulation.living());
    group.get(1).kill();

    simulation.timeUntilWorking(simulation.living());
    assertThat(simulation.working()).containsExactly(group.get(0), group.get(2), newcomer);
  }

  @Test
  void newcomersWaitOutTheLeaseOfTheDeadAndAFailedReadRestartsTheCount() {
    simulation.startGroup(3).forEach(SimulatedProcess::kill);
    SimulatedProcess newcomer = simulation.start();
    simulation.run(TIMEOUT - 2000);
    simulation.store.down = true;
    simulation.run(1000);
    simulation.store.down = false;

    assertThat(simulation.timeUntilWorking(List.of(newcomer))).isBetween(TIMEOUT, TIMEOUT + 3000);
    assertThat(simulation.store.generation().number()).isEqualTo(2);
  }

  @Test
  void newcomersDoNotWaitForTheLeaseOfThoseThatClosed() {
    simulation.startGroup(3).forEach(SimulatedProcess::leave);
    simulation.run(1000);

    assertThat(simulation.timeUntilWorking(List.of(simulation.start()))).isLessThan(2000);
  }

  @Test
  void aSpareTakesThePlaceOfTheDeadInTheSameChange() {
    simulation = new Simulation(new Rules(1, 2, 1000, TIMEOUT), 1);
    List<SimulatedProcess> group = simulation.startGroup(2);
    SimulatedProcess spare = simulation.start();
    checkNoChangeFor(TIMEOUT);
    assertThat(spare.waitReason().kind()).isEqualTo(JoinWaitReason.Kind.SPARE);
    group.get(1).kill();

    simulation.timeUntilWorking(List.of(group.get(0), spare));
    assertThat(simulation.store.generation().number()).isEqualTo(2);
  }

  @Test
  void tooFewKeepTheirSeniorityUntilThereAreEnough() {
    simulation = new Simulation(new Rules(3, 1024, 1000, TIMEOUT), 1);
    List<SimulatedProcess> group = simulation.startGroup(3);
    group.get(0).kill();
    simulation.run(2 * TIMEOUT);
    assertThat(simulation.working()).isEmpty();
    assertThat(group.get(1).waitReason().description()).contains("2 of the 3 members");
    SimulatedProcess newcomer = simulation.start();

    assertThat(simulation.timeUntilWorking(simulation.living())).isLessThan(2000);
    assertThat(simulation.working()).containsExactly(group.get(1), group.get(2), newcomer);
  }

  @Test
  void theLeaderPutsBackARecordThatWasDeleted() {
    simulation.startGroup(3);
    Generation before = simulation.store.generation();
    simulation.store.delete();
    simulation.run(2000);

    assertThat(simulation.store.generation()).isEqualTo(before);
    assertThat(simulation.working()).hasSize(3);
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 64})
  void aGroupAtRestWritesOnlyItsLeaseAndReadsLittle(int size) {
    simulation.startGroup(size);
    simulation.store.reads = 0;
    simulation.store.writes = 0;
    checkNoChangeFor(TIMEOUT);

    assertThat(simulation.store.writes).isBetween(2L, 3L);
    assertThat(simulation.store.reads).isLessThan(8 * TIMEOUT / 1000);
  }

  private void checkDroppedAndBackLast(List<SimulatedProcess> group, int rank) {
    List<SimulatedProcess> expected = without(group, rank);
    assertThat(simulation.timeUntilWorking(expected)).isBetween(TIMEOUT - 100, TIMEOUT + 2500);
    checkNoChangeFor(TIMEOUT / 2);
    expected.add(group.get(rank));
    simulation.timeUntilWorking(expected);
    assertThat(simulation.working()).isEqualTo(expected);
  }

  private void checkNoChangeFor(long millis) {
    Generation before = simulation.store.generation();
    simulation.run(millis);
    assertThat(simulation.store.generation()).as(simulation.store::history).isEqualTo(before);
    assertThat(simulation.working()).isNotEmpty();
  }

  private static List<SimulatedProcess> without(List<SimulatedProcess> group, int rank) {
    List<SimulatedProcess> rest = new ArrayList<>(group);
    rest.remove(rank);
    return rest;
  }
}
