package io.nuvec.distributed.mlx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.mlx.Call.Kind;
import io.nuvec.distributed.support.CheckedCall;
import io.nuvec.distributed.support.Mlx;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Trial;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Java ranks and processes of real MLX in one ring. */
class MlxRingTest {
  /** MLX opens another lane for each further run of this many bytes a rank. */
  private static final int LANE_BYTES = 262_144;

  private static final int ODD = 3001;
  private static final Call SUM = new Call(Kind.SUM, DType.FLOAT32, ODD);

  @TempDir Path directory;

  @BeforeEach
  void requireMlx() {
    Mlx.require();
  }

  /** The two layouts of each size and number of connections put Java in every position. */
  @ParameterizedTest(name = "{0} with {1} connections")
  @CsvSource({
    "JM, 1", "MJ, 1", "JMM, 1", "MJJ, 1", "JMJM, 1", "MJMJ, 1",
    "JM, 2", "MJ, 2", "MJM, 2", "JMJ, 2", "JJJM, 2", "MMJJ, 2"
  })
  void everyRankGetsExactResults(String layout, int connections) throws Exception {
    Prerequisites.requireFullRunIf(layout.length() > 3);
    int size = layout.length();
    Inputs inputs = new Inputs(size, true);
    try (MixedRing ring = new MixedRing(layout, connections, inputs, directory)) {
      ring.start();
      for (Call call : calls(size, connections)) {
        assertExact(ring, call, size, inputs);
      }
      assertThat(ring.group(layout.indexOf('J')).health().details()).containsEntry("wire", "mlx");
    }
  }

  @Test
  void submittedCallsMatchAndThoseThatMlxLacksMoveNothing() throws Exception {
    Inputs inputs = new Inputs(2, true);
    try (MixedRing ring = new MixedRing("JM", 1, inputs, directory)) {
      Group group = ring.start().group(0);
      assertThatThrownBy(() -> group.split(0, 0)).isInstanceOf(UnsupportedOperationException.class);
      for (CheckedCall.Kind kind : CheckedCall.Kind.ofNuvecWireOnly()) {
        assertThatThrownBy(() -> CheckedCall.of(kind, 4).run(group))
            .hasMessageEndingWith("this ring speaks MLX's");
      }
      ring.mlx(1).writeLine(SUM.toString());
      byte[] expected = SUM.expected(0, 2, inputs);
      group.submit(same -> assertThat(SUM.make(same, inputs)).isEqualTo(expected)).get();
      ring.mlx(1).awaitLine("result " + MixedRing.checksum(expected), Trial.SOON);
    }
  }

  @Test
  void roundsAsARingOfMlxAloneDoes() throws Exception {
    Inputs inputs = new Inputs(3, false);
    List<List<List<Long>>> byLayout = new ArrayList<>();
    for (String layout : List.of("MMM", "JMJ")) {
      List<List<Long>> results = new ArrayList<>();
      try (MixedRing ring = new MixedRing(layout, 1, inputs, directory)) {
        ring.start();
        for (DType type : List.of(DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32, DType.FLOAT64)) {
          for (int count : new int[] {2, ODD, 6 * LANE_BYTES / type.byteSize() + 1}) {
            results.add(ring.make(new Call(Kind.SUM, type, count)));
          }
        }
      }
      byLayout.add(results);
    }
    assertThat(byLayout.get(1)).isEqualTo(byLayout.get(0));
  }

  @ParameterizedTest
  @CsvSource({"JM, auto", "MJJ, auto", "MJ, mlx"})
  void formsWithMlxThatStartedFirst(String layout, String wire) throws Exception {
    Inputs inputs = new Inputs(layout.length(), true);
    try (MixedRing ring = new MixedRing(layout, 2, inputs, directory)) {
      ring.startMlx();
      // Nothing shows that MLX is waiting: a probe would use up its one accept.
      Thread.sleep(300);
      ring.startJava(config -> config.set("wire", wire));
      assertExact(ring, SUM, layout.length(), inputs);
    }
  }

  @ParameterizedTest
  @CsvSource({"JM, key", "MJ, key", "JM, group-id"})
  void settingThatMlxCannotHonourFailsAndIsNamed(String layout, String setting) throws Exception {
    try (MixedRing ring = new MixedRing(layout, 1, new Inputs(2, true), directory)) {
      ring.startJava(config -> config.set(setting, "a value of sixteen bytes or more"));
      ring.startMlx();

      assertThatThrownBy(() -> ring.group(layout.indexOf('J')))
          .cause()
          .isInstanceOf(DistributedConfigurationException.class)
          .hasMessageContainingAll("MLX", setting)
          .hasMessageNotContaining("sixteen");
    }
  }

  @Test
  void killedMlxNeighbourTurnsIdleRanksDown() throws Exception {
    try (MixedRing ring = new MixedRing("JMJ", 1, new Inputs(3, true), directory)) {
      ring.start().make(SUM);
      List<Group> groups = List.of(ring.group(0), ring.group(2));
      assertThat(groups).allMatch(group -> group.health().isUp());

      ring.mlx(1).close();

      for (Group group : groups) {
        await().atMost(Duration.ofSeconds(10)).until(() -> !group.health().isUp());
        assertThat(group.health().cause()).containsInstanceOf(PeerFailedException.class);
        assertThatThrownBy(group::barrier).isInstanceOf(PeerFailedException.class);
      }
    }
  }

  @Test
  void killedMlxNeighbourFailsACallThatWaitsForIt() throws Exception {
    try (MixedRing ring = new MixedRing("JM", 1, new Inputs(2, true), directory)) {
      ring.start().make(SUM);
      CompletableFuture<Void> call = CompletableFuture.runAsync(ring.group(0)::barrier);
      await().during(Duration.ofMillis(200)).until(() -> !call.isDone());

      ring.mlx(1).close();

      assertThatThrownBy(call::get)
          .cause()
          .isInstanceOfSatisfying(
              PeerFailedException.class, failure -> assertThat(failure.rank()).isEqualTo(1));
    }
  }

  private static void assertExact(MixedRing ring, Call call, int size, Inputs inputs)
      throws Exception {
    List<Long> expected =
        IntStream.range(0, size)
            .mapToObj(rank -> MixedRing.checksum(call.expected(rank, size, inputs)))
            .toList();
    assertThat(ring.make(call)).as("each rank's checksum of %s", call).isEqualTo(expected);
  }

  private static List<Call> calls(int size, int connections) {
    List<Call> calls = new ArrayList<>();
    for (DType type : DType.values()) {
      IntStream.of(0, 1, size - 1, size + 1, ODD)
          .distinct()
          .forEach(count -> calls.add(new Call(Kind.SUM, type, count)));
      for (int lanes = 2; lanes <= 2 * connections; lanes++) {
        int threshold = lanes * size * LANE_BYTES / type.byteSize();
        calls.add(new Call(Kind.SUM, type, threshold - 1));
        calls.add(new Call(Kind.SUM, type, threshold));
      }
      for (Kind kind : List.of(Kind.MAX, Kind.MIN, Kind.GATHER)) {
        calls.add(new Call(kind, type, 1));
        calls.add(new Call(kind, type, ODD));
      }
    }
    for (int lanes = 2; lanes <= 2 * connections; lanes++) {
      calls.add(new Call(Kind.SUM, DType.FLOAT32, lanes * size * LANE_BYTES / 4 + 1));
      calls.add(new Call(Kind.GATHER, DType.UINT8, lanes * LANE_BYTES - 1));
      calls.add(new Call(Kind.GATHER, DType.UINT8, lanes * LANE_BYTES));
      // A lane's bytes end within an element.
      calls.add(new Call(Kind.GATHER, DType.FLOAT64, lanes * LANE_BYTES / 8 + 1));
    }
    for (int step : new int[] {1, -1}) {
      for (int bytes : new int[] {1, 1024, 1025, 2049, 3_000_001}) {
        calls.add(new Call(Kind.SHIFT, DType.UINT8, bytes, step));
      }
      calls.add(new Call(Kind.SHIFT, DType.FLOAT32, ODD, step));
    }
    for (int count : new int[] {1, ODD, LANE_BYTES + 1}) {
      calls.add(new Call(Kind.BARRIER, DType.INT32, 0));
      calls.add(new Call(Kind.SCATTER, DType.BFLOAT16, count * size));
      for (int root = 0; root < size; root++) {
        calls.add(new Call(Kind.BROADCAST, DType.FLOAT64, count, root));
      }
    }
    calls.add(new Call(Kind.BROADCAST, DType.UINT8, 1, size - 1));
    calls.add(new Call(Kind.GATHER, DType.FLOAT32, 0));
    return calls;
  }
}
