package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.group.Communicator;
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
