package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Trial;
import io.nuvec.distributed.testing.LocalMembers;
import io.nuvec.distributed.testing.LocalRanks;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How generations follow each other, for members that rejoin by themselves. */
@Timeout(90)
@MostlyWaits
class ElasticGroupTest {
  private static final Duration SOON = Duration.ofSeconds(20);

  @Test
  void growsAndShrinksInOrderOfSeniorityAndOnlyADeathIsAFailure() {
    try (LocalMembers members = LocalRanks.of(1).with("key", "k".repeat(32)).elastic()) {
      Group first = members.members().get(0);
      Group second = members.add();
      assertThat(members.call(ElasticGroupTest::count)).containsExactly(2, 2);
      Group third = members.add();
      members.members();
      Group fourth = members.add();
      assertThat(members.members()).containsExactly(first, second, third, fourth);
      List<Member> listed = first.members();
      assertThat(listed).doesNotHaveDuplicates().isEqualTo(fourth.members());
      assertThat(
              members.call(
                  group ->
                      Communicator.behind(group.current(SOON)).openChild(0).handle().members()))
          .containsOnly(listed);

      first.close();
      assertThat(members.call(ElasticGroupTest::count)).containsExactly(3, 3, 3);
      assertThat(members.members()).extracting(ElasticGroupTest::failures).containsOnly(0L);

      members.fail(third);
      assertThat(members.call(ElasticGroupTest::count)).containsExactly(2, 2);
      assertThat(members.members()).extracting(ElasticGroupTest::failures).containsOnly(1L);
      assertThat(fourth.members()).containsExactly(listed.get(1), listed.get(3));
      assertThat(fourth.generation()).isEqualTo(6);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 5})
  void aJoinStopsAllRanksAfterTheSameCollective(int size) {
    try (LocalMembers members = LocalRanks.of(size).elastic()) {
      List<Integer> finished =
          members.call(
              group -> {
                for (int calls = 0; ; calls++) {
                  if (calls == 10 && group.rank() == 0) {
                    members.add();
                  }
                  try {
                    assertThat(count(group)).isEqualTo(size);
                  } catch (GroupUnavailableException cut) {
                    assertThat(group.health().isUp()).isFalse();
                    return calls;
                  }
                }
              });

      assertThat(finished).containsOnly(finished.get(0));
      assertThat(members.call(ElasticGroupTest::count)).hasSize(size + 1).containsOnly(size + 1);
      assertThat(members.members()).extracting(ElasticGroupTest::failures).containsOnly(0L);
    }
  }

  @Test
  void aJoinEndsSubmittedSplitsAndTheirSubGroupsWithoutAFailure() {
    try (LocalMembers members = LocalRanks.of(3).elastic()) {
      members.call(
          group -> {
            Group kept = group.split(0, 0);
            CompletableFuture<Void> loop =
                group.submit(
                    same -> {
                      for (int round = 0; ; round++) {
                        same.split(same.rank() % 2, 0).close();
                        if (round == 2 && same.rank() == 0) {
                          members.add();
                        }
                      }
                    });
            assertThatThrownBy(loop::join).hasCauseInstanceOf(GroupUnavailableException.class);
            return Trial.awaitDown(kept);
          });

      assertThat(members.call(ElasticGroupTest::count)).containsExactly(4, 4, 4, 4);
      assertThat(members.members()).extracting(ElasticGroupTest::failures).containsOnly(0L);
    }
  }

  @Test
  void closingAHandleCostsNeitherThePlaceNorTheGeneration() {
    try (LocalMembers members = LocalRanks.of(2).elastic()) {
      List<Group> before = members.members();
      long generation = before.get(0).generation();

      before.get(0).current(SOON).close();

      assertThat(members.members()).isEqualTo(before);
      assertThat(members.call(Group::generation)).containsExactly(generation, generation);
      assertThat(members.call(ElasticGroupTest::count)).containsExactly(2, 2);
    }
  }

  @Test
  void anAbortFailsOneGenerationAndCostsNoMember() {
    try (LocalMembers members = LocalRanks.of(2).elastic()) {
      Group handle = members.members().get(1).current(SOON);
      members.members().get(0).abort(new IllegalStateException("a bug"));

      Trial.assertBlames(Trial.awaitDown(handle), 0, "IllegalStateException: a bug");
      assertThat(members.call(ElasticGroupTest::count)).containsExactly(2, 2);
    }
  }

  @Test
  void aJoinAwaitsAMemberThatIsBusyForLongerThanTheTimeout() {
    try (LocalMembers members = LocalRanks.of(3).with("timeout", "2s").elastic()) {
      long before = members.members().get(0).generation();
      List<Integer> counts =
          members.call(
              group -> {
                if (group.rank() == 1) {
                  Thread.sleep(200);
                  members.add();
                  Thread.sleep(3000);
                }
                int count = count(group);
                assertThatThrownBy(group::barrier).isInstanceOf(GroupUnavailableException.class);
                return count;
              });

      assertThat(counts).containsExactly(3, 3, 3);
      assertThat(members.call(Group::generation)).hasSize(4).containsOnly(before + 1);
    }
  }

  @Test
  void aJoinAwaitsABusyMemberNoLongerThanTheCallTimeout() {
    try (LocalMembers members = LocalRanks.of(2).with("call-timeout", "2s").elastic()) {
      Group eager = members.members().get(0).current(SOON);
      members.add();

      assertThatThrownBy(eager::barrier).isInstanceOf(CallTimeoutException.class);
      assertThat(members.call(ElasticGroupTest::count)).containsExactly(3, 3, 3);
    }
  }

  @Test
  void aJoinWaitsOnAllRanksForOneThatDefersIt() throws InterruptedException {
    try (LocalMembers members = LocalRanks.of(2).elastic()) {
      List<Group> old = members.call(group -> group);
      CountDownLatch pending = new CountDownLatch(1);
      Runnable release = Communicator.behind(old.get(1)).deferChange(pending::countDown);
      members.add();
      pending.await();

      await().during(Duration.ofMillis(500)).until(() -> old.get(0).health().isUp());
      release.run();
      assertThat(members.call(ElasticGroupTest::count)).containsExactly(3, 3, 3);
    }
  }

  @Test
  void callsThatDifferCostAGenerationButNoMember() {
    try (LocalMembers members = LocalRanks.of(4).elastic()) {
      List<Group> before = members.members();
      long generation = before.get(0).generation();
      members.call(
          group ->
              assertThatThrownBy(() -> group.allSum(new int[1 + group.rank() / 3]))
                  .isInstanceOf(CallMismatchException.class));

      assertThat(members.members()).isEqualTo(before);
      assertThat(members.call(Group::generation)).containsOnly(generation + 1);
    }
  }

  @Test
  void aSpareSaysSoAndTakesThePlaceOfOneThatDies() {
    try (LocalMembers members = LocalRanks.of(2).with("elastic.max-size", "2").elastic()) {
      List<Group> before = members.members();
      Group spare = members.add();

      await().atMost(SOON).until(() -> spare.health().toString().contains("it is a spare"));
      assertThat(spare.health().isUp()).isFalse();
      assertThat(spare.health().details()).containsEntry("place", "spare");
      assertThat(List.of(spare.rank(), spare.size())).containsExactly(0, 1);
      assertThat(spare.generation()).isZero();
      assertThatThrownBy(spare::barrier).isInstanceOf(GroupUnavailableException.class);

      members.fail(before.get(0));
      assertThat(members.members()).containsExactly(before.get(1), spare);
      assertThat(spare.health().details()).containsEntry("place", "member");
    }
  }

  @Test
  void anErrorOnTheMembershipThreadFailsTheGenerationAndTheGroupFormsAgain() {
    try (LocalMembers members = LocalRanks.of(1).elastic()) {
      Group senior = members.members().get(0);
      Group first = senior.current(SOON);
      Communicator.behind(first)
          .deferChange(
              () -> {
                throw new OutOfMemoryError("injected");
              });

      Group newcomer = members.add();

      assertThat(members.members()).containsExactly(senior, newcomer);
      assertThatThrownBy(first::barrier).hasMessageContaining("injected");
    }
  }

  @Test
  void belowTheLeastSizeTheGroupIsDown() {
    try (LocalMembers members = LocalRanks.of(2).with("elastic.min-size", "2").elastic()) {
      List<Group> before = members.members();
      Group survivor = before.get(1);
      before.get(0).close();

      await().atMost(SOON).until(() -> survivor.health().toString().contains("1 of the 2 members"));
      await().atMost(SOON).until(() -> !Generations.behind(survivor).isUpOrChanging());
      Group newcomer = members.add();
      assertThat(members.members()).containsExactly(survivor, newcomer);
    }
  }

  static int count(Group group) {
    int[] one = {1};
    group.allSum(one);
    return one[0];
  }

  private static long failures(Group member) {
    return Generations.behind(member).failures();
  }
}
