package io.nuvec.distributed.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.support.Ranks;
import java.util.List;
import org.junit.jupiter.api.Test;

class CallStatisticsTest {
  @Test
  void losesNothingWhenThreadsRecordAtOnce() {
    CallStatistics statistics = new CallStatistics();
    Ranks.each(
        List.of(0, 1, 2, 3),
        thread -> {
          for (int i = 0; i < 500_000; i++) {
            statistics.recordCall(Operation.SEND.code(), 2, 3);
            statistics.recordWait(1, 4);
          }
        });

    assertThat(statistics.calls(Operation.SEND)).isEqualTo(2_000_000);
    assertThat(statistics.bytes(Operation.SEND)).isEqualTo(4_000_000);
    assertThat(statistics.nanos(Operation.SEND)).isEqualTo(6_000_000);
    assertThat(statistics.waitedNanos(1)).isEqualTo(8_000_000);
  }
}
