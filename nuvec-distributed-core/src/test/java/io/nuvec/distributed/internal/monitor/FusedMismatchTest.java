package io.nuvec.distributed.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Fused calls in which the last rank's list differs from the others'. */
class FusedMismatchTest {
  @RegisterExtension final Trial trial = new Trial();

  @ParameterizedTest
  @CsvSource({"2, false, 5, 3", "3, false, 5, 0", "5, true, 5, 4", "4, true, 10000, 9000"})
  void everyRankNamesTheFirstBufferThatDiffers(
      int size, boolean neighboursOnly, int buffers, int index) {
    Rings rings = neighboursOnly ? Rings.tcp().neighboursOnly() : Rings.tcp();

    assertEveryRankSays(
        "buffer %d of allSumFused is float32 x 12 on rank \\d and int32 x 7 on rank %d"
            .formatted(index, size - 1),
        rings,
        size,
        buffers,
        list -> {
          list.set(buffers - 1, TypedBuffer.of(new long[1]));
          list.set(index, TypedBuffer.of(new int[7]));
        });
  }

  /** One rank's first sum is small and the others' is not, so their schedules differ too. */
  @ParameterizedTest
  @CsvSource({"4, 1000, 0", "4, 1000, 2", "2, 4097, 4096"})
  void aListThatEndsEarlyIsMissingABuffer(int size, int buffers, int kept) {
    assertEveryRankSays(
        "buffer %d of allSumFused is float32 x 12 on rank \\d and missing on rank %d"
            .formatted(kept, size - 1),
        Rings.tcp(),
        size,
        buffers,
        list -> list.subList(kept, buffers).clear());
  }

  @Test
  void aWireTypeOnOneRankAloneIsNamed() {
    List<Throwable> thrown =
        Ranks.thrown(
            trial.form(Rings.tcp(), 2),
            group -> {
              List<TypedBuffer> list = List.of(TypedBuffer.of(new float[12]));
              if (group.rank() == 0) {
                group.allSumFused(list);
              } else {
                group.allSumFused(list, DType.BFLOAT16);
              }
            });

    assertThat(thrown)
        .allSatisfy(
            failure ->
                assertThat(failure)
                    .isInstanceOf(CallMismatchException.class)
                    .hasMessageMatching(
                        ".*\\w{8}\\), rank 1 called allSumFused.*, as bfloat16\\)"));
  }

  private void assertEveryRankSays(
      String pattern, Rings rings, int size, int buffers, Consumer<List<TypedBuffer>> change) {
    List<Throwable> thrown =
        Ranks.thrown(
            trial.form(rings, size),
            group -> {
              List<TypedBuffer> list =
                  new ArrayList<>(
                      Stream.generate(() -> TypedBuffer.of(new float[12])).limit(buffers).toList());
              if (group.rank() == size - 1) {
                change.accept(list);
              }
              group.allSumFused(list);
            });

    assertThat(thrown)
        .allSatisfy(
            failure ->
                assertThat(failure)
                    .isInstanceOf(CallMismatchException.class)
                    .hasMessageMatching("call 1 differs between ranks: " + pattern));
  }
}
