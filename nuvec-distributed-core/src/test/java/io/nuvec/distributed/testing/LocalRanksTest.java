package io.nuvec.distributed.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LocalRanksTest {
  @ParameterizedTest
  @CsvSource({"1, '[0/1]'", "3, '[0/6, 1/6, 2/6]'"})
  void givesEachResultInRankOrder(int size, String expected) {
    List<String> results =
        LocalRanks.of(size)
            .call(
                group -> {
                  int[] value = {group.rank() + 1};
                  group.allSum(value);
                  return group.rank() + "/" + value[0];
                });

    assertThat(results).hasToString(expected);
  }

  @Test
  void appliesSettingsAndClosesTheGroups() {
    List<Group> groups =
        LocalRanks.of(2)
            .with("shared-memory", "false")
            .call(
                group -> {
                  assertThat(group.health().peers().get(0).transport()).isEqualTo("tcp");
                  return group.rank() == 0 ? group : null;
                });

    assertThat(groups.get(0).health().isUp()).isFalse();
    assertThat(groups.get(1)).isNull();
  }

  @Test
  void reportsTheFirstFailureAndReleasesTheOthers() {
    AssertionError thrown = new AssertionError("wrong sum");

    RankFailureException failure =
        failureOf(
            LocalRanks.of(3),
            group -> {
              switch (group.rank()) {
                case 0 -> group.barrier();
                case 1 -> new CountDownLatch(1).await();
                default -> throw thrown;
              }
            });

    assertThat(failure.rank()).isEqualTo(2);
    assertThat(failure).hasMessageContaining("rank 2 failed").cause().isSameAs(thrown);
    assertThat(failure.getSuppressed()).hasSize(2);
  }

  @RepeatedTest(40)
  void theOtherRanksQuoteTheFirstFailure() {
    RankFailureException failure =
        failureOf(
            LocalRanks.of(2),
            group -> {
              if (group.rank() == 1) {
                throw new AssertionError("wrong sum");
              }
              group.barrier();
            });

    assertThat(failure.getSuppressed()[0])
        .cause()
        .hasMessageEndingWith("AssertionError: wrong sum");
  }

  @Test
  void timeLimitShowsWhereARankIsStuck() {
    // Loads the classes, which on a busy machine could use up the limit.
    LocalRanks.of(1).run(Group::barrier);

    RankFailureException failure =
        failureOf(LocalRanks.of(1).within(Duration.ofSeconds(1)), group -> waitForEver());

    assertThat(failure)
        .cause()
        .isInstanceOf(TimeoutException.class)
        .hasMessageContaining("within 1.0 s")
        .hasStackTraceContaining("waitForEver");
  }

  @Test
  void failedRankIsNamedOnTheOthers() {
    List<Integer> blamed =
        LocalRanks.of(3)
            .call(
                group -> {
                  if (group.rank() == 1) {
                    LocalRanks.fail(group);
                  }
                  return catchThrowableOfType(PeerFailedException.class, group::barrier).rank();
                });

    assertThat(blamed).containsExactly(1, 1, 1);
  }

  @Test
  void propertiesDifferInRankAlone() {
    LocalRanks ranks = LocalRanks.of(2).with("timeout", "5");
    List<Map<String, String>> properties = ranks.properties();
    String hosts = properties.get(0).get("nuvec.distributed.ring.hosts");

    assertThat(properties.get(1))
        .containsEntry("nuvec.distributed.rank", "1")
        .containsEntry("nuvec.distributed.timeout", "5")
        .containsEntry("nuvec.distributed.ring.hosts", hosts);
    assertThat(ranks.properties().get(0)).doesNotContainValue(hosts);
  }

  @Test
  void refusesBadArguments() {
    assertThatIllegalArgumentException().isThrownBy(() -> LocalRanks.of(0));
    assertThatIllegalArgumentException().isThrownBy(() -> LocalRanks.of(2).within(Duration.ZERO));
    assertThatIllegalArgumentException().isThrownBy(() -> LocalRanks.of(2).with("rank", "1"));
  }

  private static void waitForEver() throws InterruptedException {
    new CountDownLatch(1).await();
  }

  private static RankFailureException failureOf(LocalRanks ranks, LocalRanks.Action action) {
    return catchThrowableOfType(RankFailureException.class, () -> ranks.run(action));
  }
}
