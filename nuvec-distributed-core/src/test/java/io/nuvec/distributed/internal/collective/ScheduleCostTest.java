package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Wiring.Graph.HYPERCUBE;
import static io.nuvec.distributed.internal.collective.Wiring.Graph.MESH;
import static io.nuvec.distributed.internal.collective.Wiring.Graph.RING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.data.Percentage.withPercentage;

import io.nuvec.distributed.internal.collective.Step.Collective;
import io.nuvec.distributed.internal.group.Communicator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the schedules cost, counted in steps, links and bytes between hosts. */
class ScheduleCostTest {
  private static final int LARGE = 240_000;

  @ParameterizedTest
  @CsvSource({"1, 6", "2, 5", "7, 8", "8, 7", "9, 6", "17, 7", "31, 8", "33, 7", "64, 6"})
  void aSmallSumOn64RanksTakesFewSteps(int hosts, int steps) {
    Step sum = Step.of(Collective.ALL_REDUCE, 8);

    assertThat(new CountedNetwork(inTurn(64, hosts), HYPERCUBE).run(sum::run).steps())
        .isEqualTo(steps);
  }

  @Test
  void withoutShortcutsItTakesAStepForEachRank() {
    Step sum = Step.of(Collective.ALL_REDUCE, 8);

    assertThat(new CountedNetwork(inTurn(64, 1), RING).run(sum::run).steps()).isEqualTo(64);
  }

  @Test
  void aSmallSumScatterInAMeshTakesNoStepForEachRank() {
    Step sum = Step.of(Collective.SUM_SCATTER, 8 * 64);
    assertThat(new CountedNetwork(inTurn(8, 8), MESH).run(sum::run).steps()).isEqualTo(1);
  }

  @ParameterizedTest
  @EnumSource
  void everySmallCallTakesFewSteps(Collective collective) {
    Step call = Step.of(collective, 8 * 64);

    assertThat(new CountedNetwork(inTurn(64, 1), HYPERCUBE).run(call::run).steps()).isBetween(6, 7);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 33, 128, 1024})
  void aRankAmong1024HasFewLinksAndItsPeersHaveThemToo(int hosts) {
    Placement placement =
        Placement.of(IntStream.range(0, 1024).mapToObj(rank -> rank % hosts).toList());
    for (int rank = 0; rank < 1024; rank++) {
      List<Integer> peers = HYPERCUBE.peers(placement, rank);
      assertThat(peers).hasSizeLessThanOrEqualTo(16);
      for (int peer : peers) {
        assertThat(HYPERCUBE.peers(placement, peer)).contains(rank);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"AABB", "ABAB", "ABBA", "ABAAA", "ABCABA", "ABCDDCBA"})
  void noMoreLeavesAHostThanIfItHadOneRank(String hosts) {
    long count = hosts.chars().distinct().count();
    long fewest = hosts.chars().map(host -> ranksOn(hosts, host)).min().orElseThrow();
    long size = hosts.length();

    assertThat(bytesOut(hosts, Collective.ALL_REDUCE, LARGE))
        .isCloseTo(2 * LARGE * (count - 1) / count, withPercentage(1));
    assertThat(bytesOut(hosts, Collective.ALL_GATHER, LARGE))
        .isCloseTo(LARGE * (size - fewest) / size, withPercentage(1));
    for (int root = 0; root < size; root++) {
      assertThat(bytesOut(hosts, Collective.BROADCAST, LARGE + root * Float.BYTES))
          .isCloseTo(LARGE, withPercentage(1));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"ALL_REDUCE", "BROADCAST"})
  void aSmallMessageCrossesBetweenTwoHostsOnce(Collective collective) {
    assertThat(bytesOut("ABABBAB", collective, 16_004)).isCloseTo(16_004L, withPercentage(1));
  }

  @ParameterizedTest
  @CsvSource({"1, 0", "1, 18", "3, 0", "3, 2", "3, 18"})
  void anyRankThatGathersBytesWakesAllOthers(int hosts, int first) {
    new CountedNetwork(inTurn(19, hosts), HYPERCUBE)
        .run(
            group -> {
              assertThat(group.rank() == first || Communicator.behind(group).awaitActivity())
                  .isTrue();
              List<byte[]> all = group.allGatherBytes(new byte[] {(byte) group.rank()});
              assertThat(all.get(first)).containsExactly(first);
            });
  }

  private static long bytesOut(String hosts, Collective collective, int bytes) {
    return new CountedNetwork(hosts, MESH)
        .run(Step.of(collective, bytes)::run)
        .mostBytesOutOfAHost();
  }

  private static int ranksOn(String hosts, int host) {
    return (int) hosts.chars().filter(other -> other == host).count();
  }

  /** Deals the ranks out to the hosts one at a time, the worst order for a plain ring. */
  private static String inTurn(int ranks, int hosts) {
    return IntStream.range(0, ranks)
        .mapToObj(rank -> Character.toString('0' + rank % hosts))
        .collect(Collectors.joining());
  }
}
