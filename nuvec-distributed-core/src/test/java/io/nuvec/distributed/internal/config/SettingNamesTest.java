package io.nuvec.distributed.internal.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.config.GroupConfig;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingNamesTest {
  @Test
  void namesThatAreReadPass() {
    assertThat(
            SettingNames.ignoredAmong(
                List.of(
                    "PATH",
                    "NUVEC_DISTRIBUTED_CALL_TIMEOUT",
                    "NUVEC_DISTRIBUTED_CALLTIMEOUT",
                    "NUVEC_DISTRIBUTED_STARTUP"),
                List.of(
                    "nuvec.ci",
                    "nuvec.distributed.callTimeout",
                    "nuvec.distributed.ring.hosts[1]")))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "nuvec.distributed.ringHosts, Write nuvec.distributed.ring.hosts.",
    "nuvec.distributed.call.timeout, Write nuvec.distributed.call-timeout.",
    "nuvec-distributed.rank, Write nuvec.distributed.rank.",
    "nuvec.distributed.template.timout, Check its spelling."
  })
  void anyOtherPropertyIsWarnedOf(String name, String advice) {
    assertThat(SettingNames.ignoredAmong(List.of(), List.of(name)))
        .containsExactly(
            name + " is no setting, and is ignored (from a system property). " + advice);
  }

  @Test
  void anyOtherVariableIsWarnedOf() {
    assertThat(SettingNames.ignoredAmong(List.of("NUVEC_DISTRIBUTED_RINGHOSTS"), List.of()))
        .singleElement()
        .asString()
        .endsWith("Write NUVEC_DISTRIBUTED_RING_HOSTS.");
  }

  @Test
  void systemPropertyIsReadInBootsSpellingsToo() {
    System.setProperty("nuvec.distributed.callTimeout", "7");
    try {
      assertThat(GroupConfig.fromEnvironment().callTimeout()).hasSeconds(7);
    } finally {
      System.clearProperty("nuvec.distributed.callTimeout");
    }
  }
}
