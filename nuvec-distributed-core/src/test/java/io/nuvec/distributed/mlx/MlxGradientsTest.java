package io.nuvec.distributed.mlx;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.support.Mlx;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MlxGradientsTest {
  /** Three ranks and fractions, so that both the sum and the division round. */
  private static final int SIZE = 3;

  private static final Inputs INPUTS = new Inputs(SIZE, false);

  /** Lines for gradients.py. */
  private static List<String> steps() {
    List<String> steps = new ArrayList<>();
    for (String type : List.of("float16", "bfloat16", "float32", "float64", "complex64")) {
      String layout = " T:1000 T:7 T:0 T:301 T:64".replace("T", type);
      for (String bucketBytes : List.of("default", "600", "0", "-1")) {
        steps.add(bucketBytes + layout);
      }
    }
    steps.add("default float32:100 float16:33 float32:100 bfloat16:8 float64:5");
    // Buckets of equal size, and more of them than MLX keeps in order by default.
    steps.add("64" + " float32:16 float32:7 float32:9".repeat(20));
    if (Prerequisites.isCi()) {
      // The first two make exactly 32 MiB, and then one element less.
      steps.add("default float64:4194300 float64:4 float64:9 float64:2");
      steps.add("default float64:4194300 float64:3 float64:9 float64:2");
    }
    return steps;
  }

  @Test
  void givesTheBitsOfAPythonTrainingLoop(@TempDir Path directory) throws Exception {
    Mlx.require();
    try (MixedRing ring = new MixedRing("JMJ", 1, INPUTS, directory)) {
      ring.startJava(UnaryOperator.identity());
      ring.startMlx("gradients.py", Map.of("MLX_BFS_MAX_WIDTH", "1"));
      for (String step : steps()) {
        List<Long> checksums = ring.make(step, group -> average(group, step));
        assertThat(checksums).as(step).containsOnly(checksums.get(1));
      }
    }
  }

  @Test
  void refusesABadListBeforeAnyByteMoves() {
    LocalRanks.of(2)
        .run(
            group -> {
              float[] values = {group.rank()};
              TypedBuffer good = TypedBuffer.of(values);
              ByteBuffer readOnly = ByteBuffer.allocate(4).asReadOnlyBuffer().order(LITTLE_ENDIAN);
              Map.of(
                      "floating-point", TypedBuffer.of(new int[1]),
                      "read-only", TypedBuffer.wrap(readOnly, DType.FLOAT32),
                      "overlap", TypedBuffer.of(values))
                  .forEach(
                      (cause, bad) ->
                          assertThatIllegalArgumentException()
                              .isThrownBy(() -> MlxGradients.average(group, List.of(bad, good), 0))
                              .withMessageContaining(cause));

              MlxGradients.average(group, List.of());
              assertThat(values).containsExactly(group.rank());
              MlxGradients.average(group, List.of(good));
              assertThat(values).containsExactly(0.5f);
            });
  }

  @Test
  void anInterruptedCallerLeavesLaterCallsWorking() {
    List<TypedBuffer> buffers = List.of(TypedBuffer.of(new float[] {3}));
    try (Group group = Distributed.single()) {
      Thread.currentThread().interrupt();
      // A group looks for an interrupt only now and then.
      for (int call = 0; call < 1000; call++) {
        assertThat(catchThrowable(() -> MlxGradients.average(group, buffers)))
            .satisfiesAnyOf(
                thrown -> assertThat(thrown).isNull(),
                thrown -> assertThat(thrown).hasMessageContaining("interrupted"));
      }
      assertThat(Thread.interrupted()).isTrue();
      MlxGradients.average(group, buffers);
    }
    assertThat(buffers.get(0).getDouble(0)).isEqualTo(3);
  }

  /** Java's side of a step. Returns the averages' bytes. */
  private static byte[] average(Group group, String step) {
    String[] words = step.split(" ", -1);
    List<Gradient> gradients = new ArrayList<>();
    int start = 0;
    for (String word : Arrays.copyOfRange(words, 1, words.length)) {
      String[] parts = word.toUpperCase(Locale.ROOT).split(":", -1);
      int count = Integer.parseInt(parts[1]);
      gradients.add(new Gradient(DType.valueOf(parts[0]), start, count));
      start += count;
    }
    List<ByteBuffer> memory = gradients.stream().map(g -> g.bytesOf(group.rank())).toList();
    List<TypedBuffer> buffers =
        IntStream.range(0, memory.size())
            .mapToObj(i -> TypedBuffer.wrap(memory.get(i), gradients.get(i).type))
            .toList();

    if (words[0].equals("default")) {
      MlxGradients.average(group, buffers);
    } else {
      MlxGradients.average(group, buffers, Long.parseLong(words[0]));
    }

    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (int i = 0; i < buffers.size(); i++) {
      gradients.get(i).assertStartsWithTheMean(buffers.get(i));
      byte[] bytes = new byte[memory.get(i).remaining()];
      memory.get(i).get(bytes);
      all.writeBytes(bytes);
    }
    return all.toByteArray();
  }

  private record Gradient(DType type, int start, int count) {
    ByteBuffer bytesOf(int rank) {
      int skipped = start % Inputs.PERIOD;
      return ByteBuffer.wrap(INPUTS.of(rank, type, skipped + count))
          .position(skipped * type.byteSize())
          .order(LITTLE_ENDIAN);
    }

    void assertStartsWithTheMean(TypedBuffer result) {
      if (count > 0) {
        Gradient first = new Gradient(type, start, 1);
        double sum =
            IntStream.range(0, SIZE)
                .mapToDouble(rank -> TypedBuffer.wrap(first.bytesOf(rank), type).getDouble(0))
                .sum();
        assertThat(result.getDouble(0))
            .isCloseTo(sum / SIZE, within(type.byteSize() == 2 ? 0.5 : 1e-4));
      }
    }
  }
}
