package io.nuvec.distributed.internal.collective;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.assertj.core.data.Percentage.withPercentage;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Sums and averages of float16 and bfloat16, against float64, within the bound that the manual
 * states.
 */
class HalfSumTest {
  enum Kind {
    AVERAGE,
    WEIGHTED,
    SUM,
    SUM_SCATTER,
    REDUCE,
    /** The last rank's result is the whole sum. */
    SCAN
  }

  @Property(tries = 60, seed = "20261231", shrinking = ShrinkingMode.OFF)
  void theErrorIsOneRoundingOnAnyNumberOfRanks(
      @ForAll Wiring.Graph graph,
      @ForAll @IntRange(min = 2, max = 64) int size,
      @ForAll @IntRange(min = 1, max = 5) int hosts,
      @ForAll boolean bfloat16,
      @ForAll long seed) {
    Random random = new Random(seed);
    int count = random.nextBoolean() ? random.nextInt(70) : 8_000 + random.nextInt(6_000);
    check(graph, size, hosts, bfloat16 ? DType.BFLOAT16 : DType.FLOAT16, count, random);
  }

  @ParameterizedTest
  @CsvSource({
    "MESH, 3, 1, 270001",
    "MESH, 3, 3, 9001",
    "RING, 4, 1, 270001",
    "HYPERCUBE, 64, 1, 65",
    "RING, 64, 1, 8300"
  })
  void alsoInSeveralTilesAndAtTheLargestSize(Wiring.Graph graph, int size, int hosts, int count) {
    check(graph, size, hosts, DType.BFLOAT16, count, new Random(count));
  }

  @ParameterizedTest
  @CsvSource({"MESH, 2, 9", "MESH, 7, 9000", "MESH, 8, 9", "RING, 8, 9000", "HYPERCUBE, 64, 65536"})
  void equalValuesAverageToThemselves(Wiring.Graph graph, int size, int count) {
    new CountedNetwork("A".repeat(size), graph)
        .run(
            group -> {
              for (DType type : List.of(DType.FLOAT16, DType.BFLOAT16)) {
                // The largest finite value, and then every pattern of bits that is a number.
                short[] bits = new short[count];
                TypedBuffer data = TypedBuffer.of(bits, type);
                for (int i = 0; i < count; i++) {
                  bits[i] = (short) ((type == DType.FLOAT16 ? 0x7BFF : 0x7F7F) - i * 4099);
                  if (Double.isNaN(data.getDouble(i))) {
                    bits[i] = 1;
                  }
                }
                short[] before = bits.clone();
                group.allAverageFused(List.of(data));
                assertThat(Arrays.mismatch(bits, before)).isEqualTo(-1);
                group.allAverageWeighted(List.of(data), 0.3 + group.rank());
                assertThat(Arrays.mismatch(bits, before)).isEqualTo(-1);
              }
            });
  }

  @ParameterizedTest
  @EnumSource
  void anAverageOverflowsOnlyIfItsResultDoes(Wiring.Graph graph) {
    new CountedNetwork("AAAAAAAA", graph)
        .run(
            group -> {
              TypedBuffer data = TypedBuffer.allocate(DType.FLOAT16, 20_000);
              for (boolean weighted : List.of(false, true)) {
                data.setDouble(0, 10_000);
                data.setDouble(1, group.rank() < 4 ? 40_000 : -40_000);
                if (weighted) {
                  group.allAverageWeighted(List.of(data), 5);
                } else {
                  group.allAverageFused(List.of(data));
                }
                assertThat(List.of(data.getDouble(0), data.getDouble(1)))
                    .containsExactly(10_000.0, 0.0);
              }
            });
  }

  @ParameterizedTest
  @CsvSource({"MESH, 1", "RING, 2"})
  void aMeshNeedsNoMoreBytesAndARingTwiceAsMany(Wiring.Graph graph, int times) {
    int count = 120_000;
    long bytes =
        new CountedNetwork("ABCD", graph)
            .run(
                group ->
                    group.allAverageFused(List.of(TypedBuffer.allocate(DType.BFLOAT16, count))))
            .mostBytesOutOfAHost();

    assertThat(bytes).isCloseTo(times * 2L * Short.BYTES * count * 3 / 4, withPercentage(1));
  }

  private static void check(
      Wiring.Graph graph, int size, int hosts, DType type, int count, Random random) {
    double[] weights = random.doubles(size, -1, 9).map(weight -> Math.max(0, weight)).toArray();
    weights[0]++;
    int root = random.nextInt(size);
    List<TypedBuffer> inputs =
        Stream.generate(() -> valuesOf(type, count, random)).limit(size).toList();
    String placement =
        IntStream.range(0, size)
            .mapToObj(rank -> Character.toString('A' + rank % hosts))
            .collect(Collectors.joining());
    Map<Kind, Reference> references = new EnumMap<>(Kind.class);
    for (Kind kind : Kind.values()) {
      double[] shares = kind == Kind.WEIGHTED ? weights.clone() : new double[size];
      double total = Arrays.stream(weights).sum();
      Arrays.setAll(
          shares,
          rank ->
              kind == Kind.WEIGHTED
                  ? weights[rank] / total
                  : kind == Kind.AVERAGE ? 1.0 / size : 1);
      references.put(kind, new Reference(inputs, shares));
    }
    new CountedNetwork(placement, graph)
        .run(
            group -> {
              int part = count / size;
              for (Kind kind : Kind.values()) {
                TypedBuffer data = TypedBuffer.allocate(type, count);
                data.copyFrom(inputs.get(group.rank()));
                TypedBuffer result =
                    kind == Kind.SUM_SCATTER ? TypedBuffer.allocate(type, part) : data;
                switch (kind) {
                  case AVERAGE -> group.allAverageFused(List.of(data));
                  case WEIGHTED -> group.allAverageWeighted(List.of(data), weights[group.rank()]);
                  case SUM -> group.allSum(data);
                  case SUM_SCATTER -> group.sumScatter(data.slice(0, (long) part * size), result);
                  case REDUCE -> group.reduce(data, data, ReduceOp.SUM, root);
                  case SCAN -> group.scan(data, ReduceOp.SUM);
                }
                boolean onOneRank = kind == Kind.REDUCE || kind == Kind.SCAN;
                if (!onOneRank || group.rank() == (kind == Kind.SCAN ? size - 1 : root)) {
                  references
                      .get(kind)
                      .check(kind, result, kind == Kind.SUM_SCATTER ? part * group.rank() : 0);
                }
                if (!onOneRank && kind != Kind.SUM_SCATTER) {
                  group.requireSame(List.of(data));
                }
              }
            });
  }

  /**
   * From float16's subnormals up to where a sum of 64 still fits. Most are positive, so that errors
   * add up.
   */
  private static TypedBuffer valuesOf(DType type, int count, Random random) {
    TypedBuffer values = TypedBuffer.of(new short[count], type);
    for (int i = 0; i < count; i++) {
      values.setDouble(i, Math.scalb(random.nextDouble(-0.2, 1), i % 30 - 20));
    }
    return values;
  }

  private static final class Reference {
    private final double[] exact;
    private final double[] magnitudes;
    private final int ranks;

    Reference(List<TypedBuffer> inputs, double[] shares) {
      ranks = shares.length;
      exact = new double[(int) inputs.get(0).count()];
      magnitudes = exact.clone();
      for (int rank = 0; rank < ranks; rank++) {
        for (int i = 0; i < exact.length; i++) {
          double term = shares[rank] * inputs.get(rank).getDouble(i);
          exact[i] += term;
          magnitudes[i] += Math.abs(term);
        }
      }
    }

    void check(Kind kind, TypedBuffer result, int first) {
      boolean float16 = result.dtype() == DType.FLOAT16;
      for (int i = 0; i < result.count(); i++) {
        double actual = result.getDouble(i);
        int exponent = Math.max(Math.getExponent(actual), float16 ? -14 : -126);
        double halfAStep = Math.scalb(0.5, exponent - (float16 ? 10 : 7));
        // Float16's subnormals pass through float32's, which round at 2^-13 of a step.
        double bound = halfAStep * 1.001 + (ranks + 2) * 0x1p-24 * magnitudes[first + i];
        if (!(Math.abs(actual - exact[first + i]) <= bound)) {
          fail("%s: element %d of %s is %s, not %s", kind, i, result, actual, exact[first + i]);
        }
      }
    }
  }
}
