package io.nuvec.distributed.internal.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.MostlyWaits;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Trial;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the survivors of a group of fixed size know of who is away. */
@Timeout(90)
@MostlyWaits
class MissingRanksTest {
  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @CsvSource({"auto, 4, 1 3", "auto, 4, 1 2", "nuvec, 6, 0 2 3", "coordinator, 4, 1 3"})
  void everySurvivorKnowsAllThatAreMissingNow(String way, int size, String ranks) {
    List<String> hosts =
        FreePorts.ring(size, 1).stream().map(rank -> rank.get(0).toString()).toList();
    GroupConfig.Builder config =
        way.equals("coordinator")
            ? GroupConfig.builder().ringCoordinator(hosts.get(0)).size(size)
            : GroupConfig.builder().ringHosts(hosts.toArray(String[]::new)).set("wire", way);
    List<Generations> running =
        new ArrayList<>(
            IntStream.range(0, size).mapToObj(rank -> start(config.rank(rank))).toList());
    running.forEach(rank -> rank.current(Trial.SOON));
    List<Integer> missing = Stream.of(ranks.split(" ")).map(Integer::valueOf).toList();

    Ranks.each(missing, rank -> running.get(rank).close());
    running.removeIf(Generations::isClosed);
    awaitMissing(running, missing);

    running.add(start(config.rank(missing.get(0))));
    List<Integer> rest = missing.subList(1, missing.size());
    awaitMissing(running, rest);

    rest.forEach(rank -> running.add(start(config.rank(rank))));
    running.forEach(rank -> rank.current(Trial.SOON));
    awaitMissing(running, List.of());
    assertThat(running.get(0).changes())
        .extracting(MemberChange::kind)
        .containsExactly(
            MemberChange.Kind.JOINED, MemberChange.Kind.LEFT, MemberChange.Kind.JOINED);
  }

  private Generations start(GroupConfig.Builder config) {
    Generations rank = new Generations(config.build());
    trial.own(rank::close);
    rank.start(/* wait= */ false, /* reform= */ true);
    return rank;
  }

  private static void awaitMissing(List<Generations> running, List<Integer> missing) {
    await()
        .atMost(Trial.SOON)
        .untilAsserted(
            () -> assertThat(running).extracting(Generations::missingRanks).containsOnly(missing));
  }
}
