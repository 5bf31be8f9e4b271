package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.DType.BFLOAT16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.data.Percentage.withPercentage;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Bfloat16SumTest {
  @RegisterExtension final Trial trial = new Trial();

  /** The counts fill a half of the bucket once, twice and several times. */
  @ParameterizedTest
  @CsvSource({"AA, 131072", "AAAAA, 262144", "AAA, 700001", "ABABA, 2200001"})
  void everyRankGetsTheSameBitsWithinTheStatedError(String hosts, int count) {
    int size = hosts.length();
    List<float[]> inputs = IntStream.range(0, size).mapToObj(rank -> random(rank, count)).toList();
    List<? extends Group> groups = Rings.tcp().formOn(hosts);
    trial.own(() -> Ranks.close(groups));

    List<float[]> results =
        Ranks.map(
            groups,
            group -> {
              float[] data = inputs.get(group.rank()).clone();
              group.allSumFused(List.of(TypedBuffer.of(data)), BFLOAT16);
              return data;
            });

    assertThat(results).allMatch(result -> Arrays.equals(result, results.get(0)));
    double worst = 0;
    for (int i = 0; i < count; i++) {
      double sum = 0;
      double magnitudes = 0;
      for (float[] input : inputs) {
        sum += input[i];
        magnitudes += Math.abs(input[i]);
      }
      worst = Math.max(worst, Math.abs(results.get(0)[i] - sum) / magnitudes);
    }
    assertThat(worst).isBetween(1 / 512.0, Math.pow(1 + 1 / 256.0, size) - 1);
  }

  @Test
  void keepsNansInfinitiesAndTheSignOfZero() {
    Ranks.each(
        trial.form(Rings.tcp(), 2),
        group -> {
          float[] data = {-0f, -0f, -0f, -0f, -0f, -0f, -0f};
          if (group.rank() == 0) {
            data[0] = Float.intBitsToFloat(0x7F80_0001);
            data[1] = Float.intBitsToFloat(0xFFFF_FFFF);
            data[2] = Float.NEGATIVE_INFINITY;
            data[3] = Float.MAX_VALUE;
            data[4] = 257;
            data[5] = 259;
          }
          group.allSumFused(List.of(TypedBuffer.of(data)), BFLOAT16);
          float infinity = Float.POSITIVE_INFINITY;
          assertThat(Arrays.toString(data))
              .isEqualTo(
                  Arrays.toString(
                      new float[] {Float.NaN, Float.NaN, -infinity, infinity, 256, 260, -0f}));
        });
  }

  @Test
  void sendsHalfTheBytes() {
    int count = 100_000;
    CountedNetwork network =
        new CountedNetwork("ABAB", Wiring.Graph.MESH)
            .run(group -> group.allSumFused(List.of(TypedBuffer.of(new float[count])), BFLOAT16));

    assertThat(network.mostBytesOutOfAHost()).isCloseTo(2L * count, withPercentage(1));
  }

  @Test
  void aGroupOfOneChecksTheTypesAndRoundsNothing() {
    float[] data = {257};
    List<TypedBuffer> floats = List.of(TypedBuffer.of(data));
    List<TypedBuffer> mixed = List.of(floats.get(0), TypedBuffer.of(new double[3]));
    try (Group group = Distributed.single()) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> group.allSumFused(floats, DType.FLOAT16))
          .withMessageStartingWith("wireType is FLOAT16, but only BFLOAT16");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> group.allSumFused(floats, null))
          .withMessage("wireType is null");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> group.allAverageFused(mixed, BFLOAT16))
          .withMessageStartingWith("buffer 1 is float64 x 3, but only float32");

      group.allAverageFused(floats, BFLOAT16);
    }

    assertThat(data).containsExactly(257);
  }

  private static float[] random(int rank, int count) {
    Random random = new Random(rank);
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = (float) random.nextGaussian();
    }
    return values;
  }
}
