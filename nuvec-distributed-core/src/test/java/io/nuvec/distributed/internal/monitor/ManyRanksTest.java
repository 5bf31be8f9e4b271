package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.support.Prerequisites;
import io.nuvec.distributed.testing.LocalRanks;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Waiting must cost little more than idling, however many ranks wait. */
class ManyRanksTest {
  @Test
  void aLateRankAmong256HoldsUpNoBarrier() {
    Prerequisites.requireFullRun();
    LocalRanks.of(256)
        .with("shared-memory", "false")
        .within(Duration.ofSeconds(100))
        .run(
            group -> {
              for (int barrier = 0; barrier < 100; barrier++) {
                Thread.sleep(group.rank() == 100 && barrier % 25 == 0 ? 2000 : 0);
                group.barrier();
              }
            });
  }
}
