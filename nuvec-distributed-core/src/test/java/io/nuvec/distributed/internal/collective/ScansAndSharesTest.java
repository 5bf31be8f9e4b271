package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.CheckedCall;
import io.nuvec.distributed.support.CheckedCall.Kind;
import io.nuvec.distributed.support.Ranks;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Scans, uneven sum-scatters and broadcasts of bytes, on every size and in every type. */
class ScansAndSharesTest {
  private static final List<Kind> KINDS =
      List.of(Kind.SCAN, Kind.EXCLUSIVE_SCAN, Kind.SUM_SCATTER_WITH_COUNTS, Kind.BROADCAST_BYTES);

  static IntStream sizes() {
    return IntStream.rangeClosed(1, 20);
  }

  @ParameterizedTest
  @MethodSource("sizes")
  void areExactOnEverySize(int size) {
    Wiring.Graph graph = size <= 16 ? Wiring.Graph.MESH : Wiring.Graph.HYPERCUBE;
    run("A".repeat(size), graph, List.of(DType.INT64), 0, 1, 7, 4200);
  }

  @ParameterizedTest
  @CsvSource({"A, MESH", "AA, MESH", "AAA, MESH", "AAAA, RING"})
  void areExactInEveryTypeAndOperation(String hosts, Wiring.Graph graph) {
    run(hosts, graph, List.of(DType.values()), 5, 6, 7);
  }

  @ParameterizedTest
  @CsvSource({"AAA, MESH", "AAAA, RING", "ABAB, HYPERCUBE"})
  void areExactInSeveralTiles(String hosts, Wiring.Graph graph) {
    run(hosts, graph, List.of(DType.FLOAT16, DType.INT32), 200_001);
  }

  private static void run(String hosts, Wiring.Graph graph, List<DType> types, int... counts) {
    Ranks.Action<Group> calls =
        group -> {
          // The seed takes the operations in turn, and starts with the sum.
          for (DType type : types) {
            for (Kind kind : KINDS) {
              for (int i = 0; i < counts.length; i++) {
                new CheckedCall(kind, type, counts[i], 3 * hosts.length() + i).run(group);
              }
            }
          }
        };
    if (hosts.length() == 1) {
      Ranks.each(List.of(Distributed.single()), calls);
    } else {
      new CountedNetwork(hosts, graph).run(calls);
    }
  }
}
