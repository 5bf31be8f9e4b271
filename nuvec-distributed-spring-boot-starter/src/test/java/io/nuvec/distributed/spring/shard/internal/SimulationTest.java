package io.nuvec.distributed.spring.shard.internal;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.nuvec.distributed.spring.shard.internal.Simulation.Without;
import io.nuvec.distributed.support.Prerequisites;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.LoggerFactory;

class SimulationTest {
  private static final int SCHEDULES = Prerequisites.isFullRun() ? 20_000 : 1000;

  private final Logger log = (Logger) LoggerFactory.getLogger(Holder.class.getPackageName());

  @BeforeEach
  void silenceInjectedFaults() {
    log.setLevel(Level.ERROR);
  }

  @AfterEach
  void restoreTheLog() {
    log.setLevel(null);
  }

  @Test
  @Timeout(value = 6, unit = TimeUnit.MINUTES)
  void noCopyLacksAnAcknowledgedWriteAndAllComeToRest() {
    simulate(Without.NOTHING);
  }

  @ParameterizedTest
  @EnumSource(names = {"MEMBER_SINCE", "FAILED_UPDATES"})
  void theChecksNoticeAMissingSafeguard(Without safeguard) {
    assertThatThrownBy(() -> simulate(safeguard))
        .rootCause()
        .hasMessageContaining("a copy lacks write");
  }

  private static void simulate(Without without) {
    for (int seed = 0; seed < SCHEDULES; seed++) {
      try {
        new Simulation(seed, without).run();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("seed " + seed, e);
      }
    }
  }
}
