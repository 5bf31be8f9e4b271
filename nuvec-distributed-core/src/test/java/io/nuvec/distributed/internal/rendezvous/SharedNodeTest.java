package io.nuvec.distributed.internal.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Proxy;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Several communicators on one node. */
class SharedNodeTest {
  private static final int SIZE = 4;
  private static final List<Integer> ALL = List.of(0, 1, 2, 3);
  private static final List<Integer> IDS = List.of(1, 2, 3, 4);

  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "shm", "neighbours"})
  void fourFormAtOnceAndOneIsReplacedWithoutTheOthersNoticing(String links) throws Exception {
    Rings rings = Rings.tcp().sharedMemory(links.equals("shm"));
    Set<Thread> before = libraryThreads();
    List<List<HostPort>> hosts = FreePorts.ring(SIZE, 1);
    Proxy proxy = trial.own(new Proxy(hosts.get(1).get(0)));
    List<Group> groups =
        trial.form(links.equals("neighbours") ? rings.neighboursOnly() : rings, hosts, proxy);

    List<List<Group>> sides = Ranks.map(IDS, id -> open(groups, id));
    AtomicBoolean replaced = new AtomicBoolean();
    List<FutureTask<Long>> steady =
        sides.subList(1, 4).stream()
            .map(side -> Ranks.start(() -> sumUntil(replaced, side)))
            .toList();
    List<Group> failing = sides.get(0);
    for (int round = 0; round < 5; round++) {
      Trial.assertSums(failing);
      Rings.abort(failing.get(round % SIZE), "round " + round);
      for (Throwable thrown : Ranks.thrown(failing, Group::barrier)) {
        Trial.assertBlames(thrown, round % SIZE, "round " + round);
      }
      Ranks.close(failing);
      failing = open(groups, IDS.get(0));
    }
    replaced.set(true);

    assertThat(Trial.results(steady)).allMatch(calls -> calls > 0);
    Trial.assertSums(failing);
    Trial.assertSums(groups);
    // Between ranks 0 and 1: the connection of the roll call, and no other that carries heartbeats.
    assertThat(proxy.recorded(Purpose.Role.JOIN)).hasSize(1);
    assertThat(proxy.recorded(Purpose.Role.CONTROL)).isEmpty();
    assertThat(proxy.recorded(Purpose.Role.DATA)).hasSizeGreaterThanOrEqualTo(5);
    Trial.eventually(
        () -> libraryThreads().stream().filter(one -> !before.contains(one)).count() == 2 * SIZE);
  }

  @Test
  void sideGroupsOfSomeRanksHaveTheirOwnOrderAndLeaveAlone() {
    List<Group> groups = trial.form(Rings.tcp(), 5);
    List<List<Integer>> parts = List.of(List.of(4, 0, 2), List.of(3, 1));
    List<List<Group>> sides =
        Ranks.map(
            parts,
            part ->
                Ranks.map(
                    part,
                    rank ->
                        Communicator.behind(groups.get(rank))
                            .openChild(parts.indexOf(part), part)
                            .handle()));

    assertThat(sides.get(0)).extracting(Group::rank).containsExactly(0, 1, 2);
    Ranks.each(sides, Trial::assertSums);
    sides.get(0).get(0).close();
    Trial.assertBlames(Trial.awaitDown(sides.get(0).get(2)), 0, "left the group");
    Trial.assertSums(sides.get(1));
    Trial.assertSums(groups);

    groups.get(1).close();
    Trial.assertBlames(Trial.awaitDown(sides.get(1).get(0)), 1, "left the group");
    Trial.assertBlames(Trial.awaitDown(groups.get(2)), 1, "left the group");
  }

  @Test
  @MostlyWaits
  void callsThatDifferInASideGroupLeaveTheRootUp() {
    List<Group> groups = trial.form(Rings.tcp().neighboursOnly(), SIZE);
    List<Group> sides = open(groups, 7);

    assertThat(
            Ranks.thrown(
                sides, side -> side.recv(TypedBuffer.of(new int[1]), (side.rank() + 1) % SIZE)))
        .hasOnlyElementsOfType(CallMismatchException.class);
    Trial.assertSums(groups);
  }

  @Test
  void ranksThatGiveUpOpeningAndAskAgainStillMeet() {
    List<Group> groups = trial.form(Rings.tcp(), SIZE);
    for (long id = 0; id < 30; id++) {
      long wanted = id;
      List<Group> sides =
          Ranks.map(
              groups, group -> openDespiteInterrupts(group, wanted, group.rank() == wanted % SIZE));
      Trial.assertSums(sides);
      Ranks.close(sides);
    }
  }

  @Test
  @MostlyWaits
  void ranksThatListTheMembersDifferentlyDoNotMeet() {
    List<Group> groups = trial.form(Rings.tcp().formTimeout(Duration.ofSeconds(2)), 3);

    assertThat(
            Ranks.thrown(
                groups,
                group ->
                    Communicator.behind(group)
                        .openChild(1, group.rank() == 2 ? List.of(0, 2, 1) : List.of(0, 1, 2))
                        .handle()))
        .hasOnlyElementsOfType(GroupUnavailableException.class);
    Trial.assertSums(groups);
  }

  @Test
  void whatCannotBeOpenedIsRefusedAtOnce() {
    Group ring = trial.form(Rings.tcp().neighboursOnly(), SIZE).get(0);

    assertThatThrownBy(() -> Communicator.behind(ring).openChild(1, List.of(0, 2)).handle())
        .hasMessageContaining("only neighbours");

    for (List<Integer> bad : List.of(List.of(1, 2), List.of(0, 0), List.of(0, SIZE))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Communicator.behind(ring).openChild(1, bad).handle());
    }
  }

  private static List<Group> open(List<Group> groups, long id) {
    return Ranks.map(groups, group -> Communicator.behind(group).openChild(id, ALL).handle());
  }

  /** The others may have had their answer, and be linking, by the time that this rank gives up. */
  private static Group openDespiteInterrupts(Group group, long id, boolean fickle) {
    for (int time = 0; fickle && time < 3; time++) {
      Thread.currentThread().interrupt();
      assertThatThrownBy(() -> Communicator.behind(group).openChild(id, ALL).handle())
          .isInstanceOf(GroupClosedException.class);
      assertThat(Thread.interrupted()).isTrue();
    }
    return Communicator.behind(group).openChild(id, ALL).handle();
  }

  private static long sumUntil(AtomicBoolean done, List<Group> side) {
    long calls = 0;
    do {
      Trial.assertSums(side);
      calls++;
    } while (!done.get());
    return calls;
  }

  private static Set<Thread> libraryThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("nuvec-"))
        .collect(Collectors.toSet());
  }
}
