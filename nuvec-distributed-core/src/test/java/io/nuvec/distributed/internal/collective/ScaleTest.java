package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.DType.INT32;
import static io.nuvec.distributed.support.Samples.assertHolds;
import static io.nuvec.distributed.support.Samples.reduced;
import static io.nuvec.distributed.support.Samples.value;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Samples.Storage;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Many ranks, and many bytes. */
class ScaleTest {
  @ParameterizedTest
  @CsvSource({"16, mesh", "17, hypercube", "64, hypercube"})
  void manyRanksFormAndSum(int size, String topology) {
    List<Group> groups = Rings.tcp().form(size);
    try {
      assertThat(groups.get(0).health().details()).containsEntry("topology", topology);
      Ranks.each(
          groups,
          group -> {
            for (int count : new int[] {3, 40_001}) {
              TypedBuffer data = Storage.ARRAY.of(INT32, count, i -> value(INT32, group.rank(), i));
              group.allSum(data);
              assertHolds(data.slice(0, 3), i -> reduced(INT32, ReduceOp.SUM, size, i));
              if (group.rank() % 8 == 0) {
                assertHolds(data, i -> reduced(INT32, ReduceOp.SUM, size, i));
              }
            }
          });
    } finally {
      Ranks.close(groups);
    }
  }

  @Test
  void sumsMoreThanTwoGibibytesOnBothWiresAndSendsThemAsOnePart() {
    Prerequisites.requireFullRun();
    long count = (1L << 28) + 100_003;
    List<TypedBuffer> buffers = Ranks.times(2, rank -> TypedBuffer.allocate(DType.INT64, count));
    for (WireChoice wire : List.of(WireChoice.MLX, WireChoice.NUVEC)) {
      List<Group> groups = Rings.tcp().wire(wire).form(2);
      try {
        Ranks.each(
            groups,
            group -> {
              TypedBuffer data = buffers.get(group.rank());
              for (long i = 0; i < count; i++) {
                data.setLong(i, i << group.rank());
              }
              group.allSum(data);
              assertHolds(data, i -> 3 * i);
            });
      } finally {
        Ranks.close(groups);
      }
    }
    // On the same buffers, as making them takes most of the time.
    sendAsOnePart(Rings.tcp(), buffers.get(0), buffers.get(1));
    sendAsOnePart(Rings.tcp().neighboursOnly(), buffers.get(0), buffers.get(1));
  }

  /** From rank 0 to rank 2 of four, in an all-to-all whose other parts are empty. */
  private static void sendAsOnePart(Rings rings, TypedBuffer in, TypedBuffer out) {
    long count = in.count();
    long[] probes = LongStream.iterate(count - 1, i -> i >= 0, i -> i - 509).toArray();
    Arrays.stream(probes).forEach(i -> out.setLong(i, -1));
    List<Group> groups = rings.form(4);
    try {
      Ranks.each(
          groups,
          group -> {
            long sent = group.rank() == 0 ? count : 0;
            long received = group.rank() == 2 ? count : 0;
            group.allToAll(
                in.slice(0, sent),
                new long[] {0, 0, sent, 0},
                out.slice(0, received),
                new long[] {received, 0, 0, 0});
          });
    } finally {
      Ranks.close(groups);
    }
    assertThat(Arrays.stream(probes).filter(i -> out.getLong(i) != 3 * i).findFirst()).isEmpty();
  }
}
