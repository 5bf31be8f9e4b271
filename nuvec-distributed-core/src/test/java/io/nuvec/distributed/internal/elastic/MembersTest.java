package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.internal.lifecycle.MemberChange;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.store.Stores;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Trial;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What a process knows of the other members, and how it names them. */
@Timeout(90)
class MembersTest {
  private static final Duration SOON = Duration.ofSeconds(20);

  @RegisterExtension final Trial trial = new Trial();
  @TempDir Path folder;

  @Test
  void membersOfDifferentVersionsShareAGroupAndKnowEachOthers() {
    Group a = connect(config("a").appVersion("1.10"));
    assertThat(versions(a)).containsExactly("1.10");

    List<Group> all = settle(a, connect(config("b")), connect(config("c").appVersion("2")));

    Ranks.each(
        all,
        group -> {
          assertThat(versions(group)).containsExactly("1.10", null, "2");
          assertThat(versions(group.split(0, -group.rank()))).containsExactly("2", null, "1.10");
          assertThat(group.split(group.rank(), 0).members())
              .containsExactly(group.members().get(group.rank()));
        });
  }

  @Test
  void aGroupOfFixedSizeHasVersionsExceptOnTheWireOfMlx() {
    LocalRanks ranks = LocalRanks.of(2).with("app-version", "7");

    assertThat(ranks.call(MembersTest::versions)).containsOnly(List.of("7", "7"));
    assertThat(ranks.with("wire", "mlx").call(MembersTest::versions))
        .containsOnly(Arrays.asList(null, null));
    assertThat(ranks.call(group -> Communicator.behind(group).memberSince())).containsOnly(0L);
    assertThat(ranks.call(group -> Communicator.behind(group).nameOf(1))).containsOnly("rank 1");
    assertThat(versions(connect(GroupConfig.builder().appVersion("7")))).containsExactly("7");
    assertThat(versions(connect(config("a").appVersion("7").standalone(true))))
        .containsExactly("7");
  }

  @Test
  void aTenureLastsThroughTheChangesOfOthers() {
    Group a = connect(config("a"));
    Group b = connect(config("b"));
    Group c = connect(config("c"));
    assertThat(settle(a, b, c)).extracting(MembersTest::since).containsExactly(1L, 2L, 3L);

    b.close();
    assertThat(settle(a, c)).extracting(MembersTest::since).containsExactly(1L, 3L);

    assertThat(settle(a, c, connect(config("b"))))
        .extracting(MembersTest::since)
        .containsExactly(1L, 3L, 5L);
  }

  @Test
  void aTenureEndsWhenMembersComeFromAGroupThatTheStoreNeverShowed() throws IOException {
    Group a = connect(config("a"));
    Group b = connect(config("b"));
    settle(a, b);
    Group apart = connect(config("c").set("elastic.name", "lost"));

    // To that process it is as if the store had come back with another history.
    try (Stores.Opened store = Stores.open("file:" + folder)) {
      Trial.eventually(
          () ->
              store.compareAndSet(
                  "lost",
                  store.read("lost").orElseThrow().version(),
                  store.read("default").orElseThrow().text()));
    }

    assertThat(settle(a, b, apart)).extracting(MembersTest::since).containsOnly(3L);
  }

  @Test
  void errorsNameTheMemberAlsoInASubGroupAndAfterTheRanksHaveMoved() {
    Group a = connect(config("a"));
    Group b = connect(config("b"));
    Group c = connect(config("c"));
    settle(a, b, c);
    a.close();

    Ranks.each(
        settle(b, c),
        group -> {
          assertThatThrownBy(
                  () -> group.requireSame(List.of(TypedBuffer.of(new int[] {group.rank()}))))
              .hasMessageEndingWith("member c (rank 1) has other bits than member b (rank 0)");
          assertThatThrownBy(() -> group.split(0, -group.rank()).allSum(new int[1 + group.rank()]))
              .hasMessageContaining(
                  "member c (rank 0) called allSum(int32 x 2), member b (rank 1) called");
        });
    Group handle = b.current(SOON);
    c.abort(new IllegalStateException("a bug"));

    assertThat(Trial.awaitDown(handle))
        .hasMessageStartingWith("member c (rank 1) aborted the group")
        .isInstanceOfSatisfying(
            PeerFailedException.class, e -> assertThat(e.memberId()).contains("c"));
  }

  @Test
  void theLogAndTheHistorySayWhoJoinedLeftOrWasLost() {
    Group a = connect(config("a"));
    Group b = connect(config("b"));
    Group c = connect(config("c").appVersion("2"));
    settle(a, b, c);

    String log =
        Trial.logOf(
            () -> {
              b.close();
              settle(a, c);
              Generations.behind(a).crash("was killed");
              settle(c);
              assertThat(changes(c)).containsExactly("3 c JOINED", "4 b LEFT", "5 a LOST");
            });

    assertThat(changes(a)).containsExactly("1 a JOINED", "2 b JOINED", "3 c JOINED", "4 b LEFT");
    assertThat(log)
        .contains("Generation 4 has size 2: member b left (it said goodbye)")
        .containsOnlyOnce(
            "Generation 5 has size 1: member a was lost (member a (rank 0) was killed)");
  }

  @Test
  void twoThatCloseAtOnceHaveBothLeft() {
    Group a = connect(config("a"));
    List<Group> leavers = List.of(connect(config("b")), connect(config("c")));
    settle(a, leavers.get(0), leavers.get(1));

    Ranks.each(leavers, Group::close);
    settle(a);

    assertThat(Generations.behind(a).changes())
        .filteredOn(change -> change.generation() > 3)
        .extracting(MemberChange::kind)
        .containsExactly(MemberChange.Kind.LEFT, MemberChange.Kind.LEFT);
    assertThat(since(a.current(SOON))).isOne();
  }

  @Test
  void aMemberThatWasDroppedSpeaksOnlyOfItself() throws IOException {
    Group a = connect(config("a").timeout(Duration.ofSeconds(1)));
    Contact other = new Contact(1, "other", new HostPort("127.0.0.1", FreePorts.next()));

    try (Stores.Opened store = Stores.open("file:" + folder)) {
      Trial.eventually(
          () -> {
            RosterStore.Entry stored = store.read("default").orElseThrow();
            RosterRecord later =
                RosterRecord.of(
                    RecordFormat.read(stored.text()).secret(),
                    new Generation(2, 2, List.of(other), Lineage.NONE),
                    1000,
                    List.of());
            return store.compareAndSet("default", stored.version(), RecordFormat.write(later));
          });
    }
    Trial.eventually(() -> changes(a).size() > 1);

    assertThat(changes(a)).containsExactly("1 a JOINED", "3 a LOST", "3 a JOINED");
    assertThat(since(a.current(SOON))).isEqualTo(3);
  }

  private static List<String> changes(Group member) {
    return Generations.behind(member).changes().stream()
        .map(change -> change.generation() + " " + change.member().id() + " " + change.kind())
        .toList();
  }

  private GroupConfig.Builder config(String memberId) {
    return GroupConfig.builder()
        .set("elastic.store", "file:" + folder)
        .set("elastic.member-id", memberId)
        .set("elastic.join-delay", "0")
        .set("ring.advertise", "127.0.0.1");
  }

  private Group connect(GroupConfig.Builder config) {
    return trial.own(Distributed.connect(config.build()));
  }

  /** Their handles, once exactly these are one generation. */
  private static List<Group> settle(Group... members) {
    Trial.eventually(
        () ->
            Stream.of(members)
                .allMatch(member -> member.size() == members.length && member.health().isUp()));
    return Stream.of(members).map(member -> member.current(SOON)).toList();
  }

  private static long since(Group handle) {
    return Communicator.behind(handle).memberSince();
  }

  private static List<String> versions(Group group) {
    return group.members().stream().map(member -> member.version().orElse(null)).toList();
  }
}
