package io.nuvec.distributed.internal.monitor;

import static io.nuvec.distributed.support.PairOfRanks.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import io.nuvec.distributed.support.PairOfRanks;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LongWaitsTest {
  private static final Duration CALL_TIMEOUT = Duration.ofSeconds(3);

  @Test
  void eachWaitIsDueAfterTenSecondsAndAtEachDoubling() {
    LongWaits waits = new LongWaits(Duration.ofMinutes(10));

    for (int call = 0; call < 2; call++) {
      assertThat(IntStream.range(0, 100).filter(s -> waits.isDue(TimeUnit.SECONDS.toNanos(s))))
          .containsExactly(10, 20, 40, 80);
    }
  }

  @Test
  void theLogNamesTheCallAndOnlyTheLateRankThoughItIsNoNeighbour() {
    assertThat(warningOfRankZero(Rings.tcp().neighboursOnly(), 4, 2))
        .containsPattern("waited [12] s")
        .contains(
            " in call 1, allSum(int32 x 1): rank 2 has not made the call. It"
                + " gives up after 3 s (nuvec.distributed.call-timeout).")
        .matches(".*call-timeout\\)\\.( The straggler is rank 2\\.)?");
  }

  @Test
  void theLogEndsWithTheStraggler() {
    assertThat(warningOfRankZero(Rings.tcp(), 2, 1))
        .endsWith("call-timeout). The straggler is rank 1.");
  }

  @Test
  void onTheWireOfMlxItNamesTheNeighbour() {
    assertThat(warningOfRankZero(Rings.tcp().wire(WireChoice.MLX), 2, 1))
        .contains("allSum(int32 x 1): rank 1, or a rank beyond it, is late");
  }

  /** The late rank joins the sum once rank 0 has logged, and the sum must still be right. */
  private static String warningOfRankZero(Rings rings, int size, int late) {
    List<Group> groups = rings.callTimeout(CALL_TIMEOUT).form(size);
    PrintStream original = System.err;
    ByteArrayOutputStream logged = new ByteArrayOutputStream();
    System.setErr(new PrintStream(logged, true, UTF_8));
    try {
      Ranks.each(
          groups,
          group -> {
            if (group.rank() == late) {
              soon().until(() -> logged.toString(UTF_8).contains("rank 0 has waited"));
            }
            assertThat(PairOfRanks.sum(group)).isEqualTo(size * (size + 1) / 2);
          });
    } finally {
      System.setErr(original);
      Ranks.close(groups);
    }
    List<String> warnings =
        logged.toString(UTF_8).lines().filter(line -> line.contains("rank 0 has waited")).toList();
    assertThat(warnings).hasSize(1);
    return warnings.get(0);
  }
}
