package io.nuvec.distributed.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SamplerTest {
  @ParameterizedTest
  @CsvSource({"1, 1", "1, 5", "2, 1", "103, 10", "256, 256", "257, 64", "70000, 999"})
  void everySampleComesOnceAnEpochInBatchesThatIgnoreTheSize(int samples, int batch) {
    int steps = (samples + batch - 1) / batch;
    for (int epoch = 0; epoch < 2; epoch++) {
      IntStream.Builder seen = IntStream.builder();
      for (int i = 0; i < steps; i++) {
        int[] alone = batchOf(epoch * steps + i, samples, batch, 1);
        assertThat(alone).hasSize(Math.min(batch, samples - i * batch));
        assertThat(batchOf(epoch * steps + i, samples, batch, 7)).isEqualTo(alone);
        Arrays.stream(alone).forEach(seen);
      }
      assertThat(seen.build().sorted().toArray()).isEqualTo(IntStream.range(0, samples).toArray());
    }
  }

  @Test
  void sharesDifferByAtMostOneAndMayBeEmpty() {
    assertThat(IntStream.range(0, 4).map(rank -> Sampler.share(0, 0, 99, 10, rank, 4).length))
        .containsExactly(2, 3, 2, 3);
    assertThat(Sampler.share(0, 0, 99, 1, 0, 2)).isEmpty();
  }

  /** A checkpoint holds only the step, so another shuffle would change a resumed epoch. */
  @Test
  void theShuffleNeverChanges() {
    assertThat(Sampler.share(7, 0, 10, 10, 0, 1)).containsExactly(5, 9, 6, 4, 0, 1, 2, 3, 7, 8);
    assertThat(Sampler.share(-1, 1L << 40, Integer.MAX_VALUE, 3, 0, 1))
        .containsExactly(531936949, 1143582772, 1089423007);
  }

  @Test
  void allOrdersAreAboutEquallyLikelyOverEpochsAndOverSeeds() {
    Map<String, Integer> byEpoch = new HashMap<>();
    Map<String, Integer> bySeed = new HashMap<>();
    for (int i = 0; i < 12_000; i++) {
      byEpoch.merge(Arrays.toString(Sampler.share(0, i, 4, 4, 0, 1)), 1, Integer::sum);
      bySeed.merge(Arrays.toString(Sampler.share(i, 0, 4, 4, 0, 1)), 1, Integer::sum);
    }
    for (Map<String, Integer> counts : List.of(byEpoch, bySeed)) {
      assertThat(counts.values()).hasSize(24).allMatch(count -> count > 410 && count < 590);
    }
  }

  @Test
  void noSamplesOrNoBatchAreRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Sampler.share(0, 0, 0, 1, 0, 1))
        .withMessageContaining("samples is 0");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Sampler.share(0, 0, 1, -1, 0, 1))
        .withMessageContaining("batch is -1");
  }

  private static int[] batchOf(long step, int samples, int batch, int size) {
    return IntStream.range(0, size)
        .flatMap(rank -> Arrays.stream(Sampler.share(7, step, samples, batch, rank, size)))
        .toArray();
  }
}
