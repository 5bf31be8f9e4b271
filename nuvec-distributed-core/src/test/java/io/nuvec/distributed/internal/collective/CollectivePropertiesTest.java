package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Samples.Storage;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tuple;
import net.jqwik.api.constraints.IntRange;

/** Random programs on random rings. {@link Ranks} limits the time of each. */
class CollectivePropertiesTest {
  enum Network {
    MLX,
    TCP,
    NEIGHBOURS_ONLY,
    SHARED_MEMORY,
    /** Every third rank keeps to TCP. */
    MIXED
  }

  @Property(tries = 30, seed = "20261225", shrinking = ShrinkingMode.OFF)
  void everyProgramGivesExactResults(
      @ForAll Network network,
      @ForAll @IntRange(min = 2, max = 9) int size,
      @ForAll @IntRange(min = 1, max = 3) int width,
      @ForAll("programs") List<Step> program) {
    List<List<HostPort>> hosts = FreePorts.ring(size, width);
    List<Group> groups = Ranks.times(size, rank -> rings(network, rank).join(rank, hosts, 0));
    try {
      Ranks.each(groups, group -> program.forEach(step -> step.run(group)));
    } finally {
      Ranks.close(groups);
    }
  }

  @Property(tries = 40, seed = "20261226", shrinking = ShrinkingMode.OFF)
  void everyProgramIsExactWhereverTheRanksAre(
      @ForAll Wiring.Graph graph,
      @ForAll("placements") String hosts,
      @ForAll("programs") List<Step> program) {
    new CountedNetwork(hosts, graph)
        .run(group -> program.forEach(step -> step.atMost(50_000).run(group)));
  }

  @Provide
  Arbitrary<String> placements() {
    return Arbitraries.chars()
        .range('A', 'H')
        .flatMap(
            last -> Arbitraries.strings().withCharRange('A', last).ofMinLength(2).ofMaxLength(20));
  }

  @Provide
  Arbitrary<List<Step>> programs() {
    Arbitrary<Integer> bytes =
        Arbitraries.frequencyOf(
            Tuple.of(4, Arbitraries.integers().between(0, 100)),
            Tuple.of(3, Arbitraries.integers().between(100, 140_000)),
            Tuple.of(1, Arbitraries.integers().between(500_000, 1_200_000)));
    return Combinators.combine(
            Arbitraries.of(Step.Collective.class),
            Arbitraries.of(DType.class),
            Arbitraries.of(ReduceOp.class),
            bytes,
            Arbitraries.of(Storage.class))
        .as(Step::new)
        .list()
        .ofSize(8);
  }

  private static Rings rings(Network network, int rank) {
    return switch (network) {
      case MLX -> Rings.tcp().wire(WireChoice.MLX);
      case TCP -> Rings.tcp();
      case NEIGHBOURS_ONLY -> Rings.tcp().neighboursOnly();
      case SHARED_MEMORY -> Rings.tcp().sharedMemory(true);
      case MIXED -> Rings.tcp().sharedMemory(rank % 3 != 2);
    };
  }
}
