package io.nuvec.distributed.mlx;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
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
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MlxGradientsTest {
  /** Three ranks and fractions, so that both the sum and the division round. */
  private static final int SIZE = 3;

  private static final Inputs INPUTS = new Inputs(SIZE, false);
  private static final List<String> TYPES =
      List.of("float16", "bfloat16", "float32", "float64", "complex64");

  private static final String EQUAL_BUCKETS = "64" + " float32:16 float32:7 float32:9".repeat(20);

  /** Each is the size of a bucket and then the gradients, as gradients.py reads them. */
  private static List<String> layouts() {
    List<String> layouts = new ArrayList<>();
    for (String type : TYPES) {
      for (String bucketBytes : List.of("default", "600", "0", "-1")) {
        layouts.add(bucketBytes + gradientsOf(type));
      }
    }
    layouts.add("default float32:100 float16:33 float32:100 bfloat16:8 float64:5");
    layouts.add("default");
    if (Prerequisites.isCi()) {
      // The first two make exactly 32 MiB, and then one element less.
      layouts.add("default float64:4194300 float64:4 float64:9 float64:2");
      layouts.add("default float64:4194300 float64:3 float64:9 float64:2");
    }
    return layouts;
  }

  private static String gradientsOf(String type) {
    return " T:1000 T:7 T:0 T:301 T:64".replace("T", type);
  }

  /** One ring, and so one Python process, serves all the cases that leave it usable. */
  @Nested
  @TestInstance(Lifecycle.PER_CLASS)
  class BesideMlx {
    private MixedRing ring;

    @BeforeAll
    void start(@TempDir Path directory) throws Exception {
      ring = ringOf("JMJ", directory);
    }

    @AfterAll
    void stop() {
      if (ring != null) {
        ring.close();
      }
    }

    @Test
    void oneBucketHasTheBitsOfMlxsOwnFunction() throws Exception {
      for (String type : TYPES) {
        assertAgree(ring, "stock fresh default" + gradientsOf(type));
      }
      assertAgree(ring, "stock loaded " + (1L << 62) + " float32:16 float32:16");
    }

    @ParameterizedTest
    @ValueSource(
        strings = {
          "64 float32:16 float32:16",
          "0 float32:1 float32:1",
          "default float32:1 float16:1"
        })
    void severalBucketsAreRefusedBeforeAnyByteMoves(String layout) throws Exception {
      assertThatThrownBy(() -> average(ring.group(0), "stock fresh " + layout))
          .isInstanceOf(UnsupportedOperationException.class)
          .hasMessageContainingAll(
              "2 buckets", "averageInOrder", "average_in_order", "Long.MAX_VALUE", "1 << 62");

      assertAgree(ring, "stock fresh default float32:16");
    }

    @Test
    void inOrderAveragesEveryTypeAndSizeOfBucket() throws Exception {
      for (String layout : layouts()) {
        assertAgree(ring, "ordered fresh " + layout);
      }
    }

    @ParameterizedTest
    @ValueSource(strings = {"fresh", "loaded", "multi", "compiled", "partial"})
    void inOrderKeepsEqualBucketsApartInEveryLoop(String loop) throws Exception {
      // A layout of its own, which Python has not yet compared.
      String line =
          "ordered " + loop + " " + EQUAL_BUCKETS + " float32:16".repeat(loop.charAt(0) - 'a');
      for (int step = 0; step < 3; step++) {
        assertAgree(ring, line);
      }
    }

    @ParameterizedTest
    @CsvSource({
      "fresh, 64 float32:16 float32:8, 64 float32:16 float32:9",
      "fresh, 64 float32:16 float32:8, 64 float32:8 float32:16",
      "fresh, 64 float32:16 float32:8, 999 float32:16 float32:8",
      "fresh, 64 float16:5, 64 bfloat16:5",
      "compiled, 64 float32:16 float32:3, 64 float32:16"
    })
    void layoutsThatDifferAreAnErrorOnBothSides(String loop, String python, String java)
        throws Exception {
      String line = "ordered " + loop + " " + python;
      assertAllRefuse(line, java);
      assertAgree(ring, line);
      if (loop.equals("fresh")) {
        assertAllRefuse(line, java);
      }
    }

    private void assertAllRefuse(String line, String javaLayout) throws Exception {
      List<Long> checksums = ring.make(line, group -> refusal(group, javaLayout));
      assertThat(checksums).as("of each rank's error").containsOnly(checksums.get(1));
    }
  }

  @Test
  void aLayoutThatChangesBesideACompiledStepAbortsTheGroup(@TempDir Path directory)
      throws Exception {
    try (MixedRing ring = ringOf("JMJ", directory)) {
      String line = "ordered compiled 64 float32:16 float32:16";
      assertAgree(ring, line);

      ring.mlx(1).writeLine(line);
      Group other = ring.group(2);
      CompletableFuture<Throwable> there =
          CompletableFuture.supplyAsync(
              () -> catchThrowable(() -> average(other, "ordered fresh 64 float32:16")));
      Throwable here = catchThrowable(() -> average(ring.group(0), "ordered fresh 64 float32:16"));

      // The first to see the difference may cut the other off.
      assertThat(List.of(here, there.get()))
          .anySatisfy(
              error ->
                  assertThat(error).hasMessageContaining("rank 1 has 2 gradients of 32 elements"));
      assertThat(ring.group(0).health().isUp()).isFalse();
    }
  }

  @Test
  void javaRanksAloneAverageSeveralBucketsEitherWay() {
    LocalRanks.of(SIZE)
        .run(
            group ->
                assertThat(average(group, "stock fresh " + EQUAL_BUCKETS))
                    .isEqualTo(average(group, "ordered fresh " + EQUAL_BUCKETS)));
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

  private static MixedRing ringOf(String layout, Path directory) throws Exception {
    Mlx.require();
    try (InputStream shipped = MlxGradients.class.getResourceAsStream("/nuvec_mlx.py")) {
      Files.copy(shipped, directory.resolve("nuvec_mlx.py"));
    }
    MixedRing ring = new MixedRing(layout, 1, INPUTS, directory);
    try {
      ring.startJava(UnaryOperator.identity());
      ring.startMlx("gradients.py", Map.of("PYTHONPATH", directory.toString()));
      return ring;
    } catch (Throwable e) {
      ring.close();
      throw e;
    }
  }

  private static void assertAgree(MixedRing ring, String step) throws Exception {
    List<Long> checksums = ring.make(step, group -> average(group, step));
    assertThat(checksums).as(step).containsOnly(checksums.get(1));
  }

  /** The first sentence of the error, which is the same in Python. */
  private static byte[] refusal(Group group, String layout) {
    Throwable error = catchThrowable(() -> average(group, "ordered fresh " + layout));
    assertThat(error)
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("and rank 1 has");
    return error.getMessage().substring(0, error.getMessage().indexOf('.')).getBytes(UTF_8);
  }

  /** Java's side of a step. Returns the averages' bytes. */
  private static byte[] average(Group group, String step) {
    String[] words = step.split(" ", -1);
    List<Gradient> gradients = new ArrayList<>();
    int start = 0;
    for (String word : Arrays.copyOfRange(words, 3, words.length)) {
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

    boolean ordered = words[0].equals("ordered");
    if (words[2].equals("default") && ordered) {
      MlxGradients.averageInOrder(group, buffers);
    } else if (words[2].equals("default")) {
      MlxGradients.average(group, buffers);
    } else if (ordered) {
      MlxGradients.averageInOrder(group, buffers, Long.parseLong(words[2]));
    } else {
      MlxGradients.average(group, buffers, Long.parseLong(words[2]));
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
