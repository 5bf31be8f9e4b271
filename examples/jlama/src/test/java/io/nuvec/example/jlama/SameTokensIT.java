package io.nuvec.example.jlama;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.github.tjake.jlama.model.AbstractModel;
import com.github.tjake.jlama.model.ModelSupport;
import com.github.tjake.jlama.safetensors.DType;
import com.github.tjake.jlama.safetensors.SafeTensorSupport;
import com.github.tjake.jlama.safetensors.prompt.PromptContext;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ranks in processes of their own, against Jlama as it comes. */
@Tag("loopback-only")
class SameTokensIT {
  private static final int TOKENS = 128;

  @TempDir private Path folder;
  private Path model;

  @BeforeEach
  void makeModel() throws IOException {
    model = folder.resolve("a small model");
    RandomLlama.SMALL.writeTo(model, 1);
  }

  @Test
  void twoAndFourRanksGiveTheTokensOfOneProcess() throws Exception {
    assertSameTokens(model, DType.F32, 2, 4);
  }

  /** Only the wider model's shares are wide enough for 8-bit activations. */
  @ParameterizedTest
  @CsvSource({"256, F32", "1024, I8"})
  void soDoTheyWithQuantizedWeights(int width, DType activations) throws Exception {
    Prerequisites.requireFullRun();
    Path floats = folder.resolve("floats");
    new RandomLlama(1, width, width, 512).writeTo(floats, 1);
    Files.createFile(floats.resolve("README.md"));
    String[] keptAsFloats = {"norm"};
    Path quantized =
        SafeTensorSupport.quantizeModel(
            floats, DType.Q4, keptAsFloats, null, Optional.of(folder.resolve("q4")));

    assertThat(Share.activationType(Share.of(quantized, 0, 2))).isEqualTo(activations);
    assertSameTokens(quantized, activations, 2);
  }

  @Test
  void withATemperatureTheRanksStayTogetherAndDrawOtherTokens() throws Exception {
    Prerequisites.requireFullRun();
    Run run = Run.of(2, model, "--tokens", "32", "--temperature", "1", "--runs", "2");

    assertThat(run.status()).as("%s", run).isZero();
    assertThat(run.lines().get(0)).isNotEqualTo(run.lines().get(2));
    assertThat(run.lines().get(3)).startsWith("32 tokens");
  }

  @Test
  void aModelThatCannotBeSharedIsRefused() throws IOException {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Share.of(model, 0, 3))
        .withMessageContaining("Use one of [1, 2, 4]");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Share.of(folder, 0, 2))
        .withMessageContaining("no config.json");

    Path other = folder.resolve("other");
    RandomLlama.SMALL.writeTo(other, 2);
    LocalRanks.of(2)
        .run(
            group ->
                assertThatIllegalStateException()
                    .isThrownBy(() -> ShardedLlama.load(group, group.rank() == 0 ? model : other))
                    .withMessageContaining("is not the same on all ranks"));
  }

  private void assertSameTokens(Path weights, DType activations, int... sizes)
      throws InterruptedException {
    List<String> expected = new ArrayList<>();
    AbstractModel alone =
        ModelSupport.loadModel(
            weights.toFile(),
            folder.toFile(),
            DType.F32,
            activations,
            Optional.empty(),
            Optional.empty());
    PromptContext prompt = PromptContext.of(Run.PROMPT);
    int limit = alone.encodePrompt(prompt).length + TOKENS - 1;
    alone.generate(UUID.randomUUID(), prompt, 0, limit, (token, _) -> expected.add(token));
    assertThat(expected).hasSize(TOKENS);
    assertThat(Set.copyOf(expected))
        .as("a model that repeats itself would hide a fault")
        .hasSizeGreaterThan(30);

    for (int ranks : sizes) {
      Run run = Run.of(ranks, weights, "--tokens", "" + TOKENS);
      assertThat(run.status()).as("%s", run).isZero();
      assertThat(run.lines().get(0)).isEqualTo(String.join("", expected));
    }
  }
}
