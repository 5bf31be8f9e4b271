package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Wiring.Graph.HYPERCUBE;
import static io.nuvec.distributed.internal.collective.Wiring.Graph.MESH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.data.Percentage.withPercentage;

import com.sun.management.ThreadMXBean;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.support.CheckedCall;
import io.nuvec.distributed.support.CheckedCall.Kind;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The newer calls on every graph, and what they cost in steps, bytes and memory. */
class DeliveryCostTest {
  private static final int COUNT = 60_000;

  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @CsvSource({
    "ABABA, MESH",
    "AAAA, RING",
    "AABBBCA, RING",
    "AAAAAA, HYPERCUBE",
    "ABAACAAAAA, HYPERCUBE",
    "ABCDEFABCD, HYPERCUBE"
  })
  void noCallNeedsALinkToBuffer(String hosts, Wiring.Graph graph) {
    new CountedNetwork(hosts, graph)
        .run(
            group -> {
              int seed = 0;
              for (Kind kind : Kind.ofNuvecWireOnly()) {
                for (int count : new int[] {0, 3, 40, 9000}) {
                  new CheckedCall(kind, DType.INT32, count, seed++).run(group);
                }
              }
            });
  }

  @ParameterizedTest
  @CsvSource({"AAAAA, RING, 350000", "ABAAAAB, HYPERCUBE, 160000"})
  void aRelayTakesSeveralRounds(String hosts, Wiring.Graph graph, int count) {
    new CountedNetwork(hosts, graph)
        .run(
            group -> {
              for (Kind kind : List.of(Kind.ALL_TO_ALL_WITH_COUNTS, Kind.GATHER)) {
                new CheckedCall(kind, DType.INT64, count, 3).run(group);
              }
            });
  }

  @ParameterizedTest
  @CsvSource({
    "REDUCE, 5",
    "GATHER, 5",
    "SCATTER, 5",
    "ALL_TO_ALL, 5",
    "REQUIRE_SAME, 5",
    "SCAN, 5",
    "EXCLUSIVE_SCAN, 5",
    "SUM_SCATTER_WITH_COUNTS, 5",
    "BROADCAST_BYTES, 5",
    "ALL_TO_ALL_WITH_COUNTS, 10",
    "ALL_GATHER_WITH_COUNTS, 10",
    "ALL_COMBINE, 10",
    "ALL_AVERAGE_WEIGHTED, 10"
  })
  void aSmallCallOn32RanksTakesFewSteps(Kind kind, int steps) {
    CountedNetwork network = new CountedNetwork("A".repeat(32), HYPERCUBE);
    assertThat(network.run(CheckedCall.of(kind, 32)::run).steps()).isBetween(steps, steps + 1);
  }

  @ParameterizedTest
  @CsvSource({"REDUCE, 1.0", "GATHER, 0.5", "SCATTER, 0.5", "ALL_TO_ALL, 1.5"})
  void nothingNeedlessLeavesAHost(Kind kind, double buffers) {
    CountedNetwork network = new CountedNetwork("ABABAB", MESH);
    assertThat((double) network.run(CheckedCall.of(kind, COUNT)::run).mostBytesOutOfAHost())
        .isCloseTo(buffers * COUNT * Float.BYTES, withPercentage(1));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void scratchDoesNotGrowWithTheMessageAndWarmCallsAllocateNothing(boolean relayed) {
    List<Group> groups = trial.form(relayed ? Rings.tcp().neighboursOnly() : Rings.tcp(), 4);
    int most = 1 << 22;
    List<TypedBuffer> ins = Ranks.times(4, rank -> TypedBuffer.allocate(DType.FLOAT32, most));
    List<TypedBuffer> outs = Ranks.times(4, rank -> TypedBuffer.allocate(DType.FLOAT32, most));
    Ranks.each(groups, group -> everyCall(group, ins, outs, most / 4).run());
    long before = directBytes();
    Ranks.each(groups, group -> everyCall(group, ins, outs, most).run());
    assertThat(directBytes() - before).isLessThan(1 << 16);

    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    int rounds = 300;
    Ranks.each(
        groups,
        group -> {
          Runnable calls = everyCall(group, ins, outs, 8);
          TypedBuffer data = TypedBuffer.of(new int[2]);
          long[] counts = {1, 0, 1, 0};
          TypedBuffer share = TypedBuffer.of(new int[(int) counts[group.rank()]]);
          long least = Long.MAX_VALUE;
          // A call that has to sleep may allocate in the selector, so one quiet round is enough.
          for (int round = 0; round < rounds; round++) {
            long start = threads.getCurrentThreadAllocatedBytes();
            calls.run();
            group.allCombine(data, (lower, higher) -> {});
            group.sumScatter(data, share, counts);
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - start);
          }
          assertThat(least).isZero();
        });
  }

  private static Runnable everyCall(
      Group group, List<TypedBuffer> ins, List<TypedBuffer> outs, int count) {
    TypedBuffer in = ins.get(group.rank()).slice(0, count);
    TypedBuffer out = outs.get(group.rank()).slice(0, count);
    TypedBuffer part = in.slice(0, count / 4);
    long[] counts = LongStream.generate(part::count).limit(4).toArray();
    List<TypedBuffer> list = List.of(in);
    return () -> {
      group.reduce(in, out, ReduceOp.SUM, 1);
      group.gather(part, out, 1);
      group.scatter(out, part, 1);
      group.allToAll(in, out);
      group.allToAll(in, counts, out, counts);
      group.allGather(part, out, counts);
      group.allAverageWeighted(list, 1);
      group.requireSame(list);
      group.scan(out, ReduceOp.SUM);
      group.exclusiveScan(out, ReduceOp.SUM);
    };
  }

  private static long directBytes() {
    return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
        .mapToLong(BufferPoolMXBean::getTotalCapacity)
        .sum();
  }
}
