package io.nuvec.distributed.internal.rendezvous;

import static io.nuvec.distributed.support.Trial.assertSums;
import static io.nuvec.distributed.support.Trial.results;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.Configuration;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.config.Selection;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A ring with no list of hosts, through the public API and over real sockets. */
@MostlyWaits
class CoordinatorRendezvousTest {
  /** Long enough for ranks to hear of each other on a busy machine. */
  private static final Duration IMPATIENT = Duration.ofSeconds(3);

  @RegisterExtension final Trial trial = new Trial();

  private final HostPort coordinator = new HostPort("127.0.0.1", FreePorts.next());

  @ParameterizedTest
  @CsvSource({"2, 0", "2, 1", "3, 0", "3, 2", "17, 5"})
  void formsWhicheverRankIsLateAndAllKnowTheMembers(int size, int late) {
    List<Group> groups =
        Ranks.times(
            size,
            rank -> {
              Thread.sleep(rank == late ? 100 : 0);
              return connect(rank(rank, size));
            });

    assertSums(groups);
    List<Member> members = groups.get(0).members();
    assertThat(members).hasSize(size).startsWith(Member.of("0", coordinator.toString()));
    assertThat(members).map(member -> member.address().orElseThrow()).doesNotHaveDuplicates();
    assertThat(groups).map(Group::members).containsOnly(members);
  }

  @Test
  void formsWithAKeyDespiteStrangersAndOpensSideGroups() throws Exception {
    FutureTask<Group> first = start(rank(0, 3).key(Trial.KEY));
    trial.pester(coordinator);
    List<Group> groups =
        results(List.of(first, start(rank(1, 3).key(Trial.KEY)), start(rank(2, 3).key(Trial.KEY))));

    List<Group> sides = Ranks.map(groups, group -> Rings.openChild(group));
    assertSums(sides);
    assertThat(sides).map(Group::members).containsOnly(groups.get(0).members());
  }

  @Test
  void othersReachACoordinatorThatListensEverywhereAsTheyDialledIt() {
    List<Group> groups =
        results(
            List.of(
                start(rank(0, 2).key(Trial.KEY).ringCoordinator("0.0.0.0:" + coordinator.port())),
                start(rank(1, 2).key(Trial.KEY))));

    assertSums(groups);
    assertThat(groups.get(1).members().get(0).address()).contains(coordinator.toString());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void formsAfterARankRestartsTwiceWhileAnotherIsAwaited(int restarting) {
    FutureTask<Group> steady = start(rank(1 - restarting, 3));
    for (int restart = 0; restart < 2; restart++) {
      assertThatThrownBy(() -> connect(rank(restarting, 3).formTimeout(Duration.ofMillis(300))))
          .isInstanceOf(GroupUnavailableException.class);
    }

    assertSums(results(List.of(steady, start(rank(restarting, 3)), start(rank(2, 3)))));
  }

  @Test
  void addressThatNobodyReachesIsNamedAndItsSuccessorGetsIn() {
    List<FutureTask<Group>> steady = List.of(start(rank(0, 3)), start(rank(2, 3)));
    String nowhere = "127.0.0.1:" + FreePorts.next();

    assertThatThrownBy(() -> connect(unreachable(1, 3, nowhere).formTimeout(IMPATIENT)))
        .hasMessageContainingAll(
            "rank 0 could not reach rank 1 at " + nowhere, "ring.advertise on rank 1");

    assertSums(results(List.of(steady.get(0), start(rank(1, 3)), steady.get(1))));
  }

  @Test
  void ranksThatOutlastAnUnreachableOneStillNameItsAddress() {
    String nowhere = "127.0.0.1:" + FreePorts.next();
    Duration longer = IMPATIENT.plusSeconds(1);

    assertThat(
            thrown(
                rank(0, 3).formTimeout(longer),
                unreachable(1, 3, nowhere).formTimeout(IMPATIENT),
                rank(2, 3).formTimeout(longer)))
        .allSatisfy(
            error ->
                assertThat(error).hasMessageContaining("could not reach rank 1 at " + nowhere));
  }

  @Test
  void successorOfARankWhoseHostHasVanishedTakesItsPlace() throws Exception {
    FutureTask<Group> first = start(rank(0, 3));
    trial.connect(coordinator).close();
    GroupConfig config = rank(1, 3).build();
    Configuration inside = ConfigAccess.of(config);
    Layout layout = ((Selection.Chosen) inside.select(true, Backend.RING)).layout();
    Identity vanished =
        new Identity(inside.settings(), layout, "ring with a coordinator", Map.of());
    Purpose gathering = new Purpose(Purpose.Role.JOIN, 1, 0);
    Connection silent =
        trial.own(Dialer.greet(coordinator, vanished, 0, gathering, Deadline.after(Trial.SOON)));
    silent.send(
        new Star.Join(0, new HostPort("127.0.0.1", FreePorts.next()))
            .encode(StarMessage.JOIN.message())
            .toBytes());
    Trial.eventually(() -> silent.poll() != null);

    assertSums(results(List.of(first, start(rank(1, 3)), start(rank(2, 3)))));
  }

  @Test
  void everyRankNamesTheOneThatNeverCame() {
    assertThat(thrown(rank(0, 3).formTimeout(IMPATIENT), rank(1, 3).formTimeout(IMPATIENT)))
        .allSatisfy(
            error ->
                assertThat(error)
                    .isInstanceOf(GroupUnavailableException.class)
                    .hasMessageContaining("rank 2 did not join the coordinator"));
  }

  @Test
  void everyProcessIsToldOfTwoWithOneRank() {
    assertThat(
            thrown(
                rank(0, 3).formTimeout(IMPATIENT),
                rank(1, 3).formTimeout(IMPATIENT),
                rank(1, 3).formTimeout(IMPATIENT)))
        .allSatisfy(error -> assertThat(error).hasMessageContaining("two processes claim rank 1"));
  }

  @Test
  void secondProcessWithARankDoesNotDisturbTheRunningGroup() {
    List<Group> groups = Ranks.times(2, rank -> connect(rank(rank, 2)));

    assertThatThrownBy(() -> connect(rank(1, 2).formTimeout(IMPATIENT)))
        .hasMessageContainingAll("is not forming a group", "no other process has rank 1");
    assertSums(groups);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          key        | not the key of the other ranks | do not have the same key
          size       | 3                              | the number of ranks is 3 on rank 1, but 2 on rank 0
          group-id   | v2                             | group-id is 'v2' on rank 1
          ring.hosts | COORDINATOR, OWN               | but ring with a coordinator on rank 0
          """)
  void rankThatDiffersIsToldWhyAndTheRightOneGetsIn(String setting, String value, String cause) {
    FutureTask<Group> first = start(rank(0, 2).key(Trial.KEY));
    String text =
        value
            .replace("COORDINATOR", coordinator.toString())
            .replace("OWN", "127.0.0.1:" + FreePorts.next());

    assertThatThrownBy(() -> connect(rank(1, 2).key(Trial.KEY).set(setting, text)))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContaining(cause);

    assertSums(results(List.of(first, start(rank(1, 2).key(Trial.KEY)))));
  }

  @Test
  void ranksThatAdvertiseOneAddressAreNamed() {
    String shared = "127.0.0.1:" + FreePorts.next();

    assertThat(thrown(rank(0, 3), unreachable(1, 3, shared), unreachable(2, 3, shared)))
        .allSatisfy(
            error ->
                assertThat(error).hasMessageContaining("ranks 1 and 2 both advertise " + shared));
  }

  @Test
  void blockWithNoAddressOfThisMachineIsNamed() {
    GroupConfig.Builder builder =
        rank(1, 2).set("ring.advertise", "203.0.113.0/30").formTimeout(Duration.ofMillis(100));

    assertThatThrownBy(() -> connect(builder))
        .hasMessageContainingAll("ring.advertise is '203.0.113.0/30'", "127.0.0.1 on lo");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void interruptCancelsFormingAndFreesThePort(int rank) throws IOException {
    Thread.currentThread().interrupt();
    Throwable thrown = catchThrowable(() -> connect(rank(rank, 2)));

    assertThat(Thread.interrupted()).isTrue();
    assertThat(thrown).isInstanceOf(GroupClosedException.class);
    Trial.listen(coordinator).close();
  }

  /** It listens on one port and advertises another, where nothing does. */
  private GroupConfig.Builder unreachable(int rank, int size, String advertised) {
    return rank(rank, size)
        .set("ring.advertise", advertised)
        .set("ring.listen", "127.0.0.1:" + FreePorts.next());
  }

  private GroupConfig.Builder rank(int rank, int size) {
    return GroupConfig.builder()
        .ringCoordinator(coordinator.toString())
        .rank(rank)
        .size(size)
        .set("shared-memory", "false");
  }

  private List<Throwable> thrown(GroupConfig.Builder... ranks) {
    return Ranks.thrown(List.of(ranks), this::connect);
  }

  private FutureTask<Group> start(GroupConfig.Builder builder) {
    FutureTask<Group> forming = Ranks.start(() -> connect(builder));
    trial.own(() -> forming.cancel(true));
    return forming;
  }

  private Group connect(GroupConfig.Builder builder) {
    return trial.own(Distributed.connect(builder.build()));
  }
}
