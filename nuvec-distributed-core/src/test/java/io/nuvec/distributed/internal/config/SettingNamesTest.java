package io.nuvec.distributed.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.config.GroupConfig;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingNamesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "PATH=/bin",
        "NUVEC_KEY=a variable of the application",
        "NUVEC_DISTRIBUTED_CALL_TIMEOUT=1",
        "NUVEC_DISTRIBUTED_CALLTIMEOUT=1",
        "NUVEC_DISTRIBUTED_STARTUP=wait",
        "NUVEC_DISTRIBUTED_SERVICE_HOST=10.0.0.1",
        "NUVEC_DISTRIBUTED_SAMPLE_SERVICE_PORT=80",
        "NUVEC_DISTRIBUTED_SERVICE_PORT_HTTP=80",
        "NUVEC_DISTRIBUTED_PORT=tcp://10.0.0.1:80",
        "NUVEC_DISTRIBUTED_RING_PORT_53_UDP=udp://10.0.0.1:53",
        "NUVEC_DISTRIBUTED_PORT_80_TCP_ADDR=10.0.0.1",
        "NUVEC_DISTRIBUTED_NAME=/web/nuvec-distributed",
        "NUVEC_DISTRIBUTED_1_ENV_JAVA_HOME=/opt/java",
        "nuvec.ci=true",
        "spark.nuvec.distributed.timeout=1",
        "logging.level.io.nuvec.distributed.mlx=debug",
        "nuvec.distributed.callTimeout=1",
        "nuvec.distributed.ring.hosts[1]=a:1"
      })
  void namesThatAreReadOrAreNotOursPass(String setting) {
    assertThat(problemsWith(setting)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "nuvec.distributed.kye, Write nuvec.distributed.key.",
    "nuvec.distributed.ringHosts, Write nuvec.distributed.ring.hosts.",
    "nuvec.distributed.hosts, Write nuvec.distributed.ring.hosts.",
    "nuvec.distributed.call.timeout, Write nuvec.distributed.call-timeout.",
    "nuvec.distributed.template.timout, Write nuvec.distributed.template.timeout.",
    "nuvec-distributed.rank, Write nuvec.distributed.rank.",
    "nuvec.distribued.key, Write nuvec.distributed.key.",
    "spring.nuvec.distributed.key, Write nuvec.distributed.key.",
    "nuvec.distributed.password, 'Remove it, or use one of [backend, '",
    "NUVEC_DISTRIBUTED_RINGHOSTS, Write NUVEC_DISTRIBUTED_RING_HOSTS.",
    "nuvec_distributed_key, Write NUVEC_DISTRIBUTED_KEY.",
    "NUVEC_DISTRIBUTED_NAME, Write NUVEC_DISTRIBUTED_ELASTIC_NAME.",
    "NUVEC_DISTRIBUTED_PORT, Remove it"
  })
  void anyOtherIsNamedWithTheLikelyOneAndWithoutItsValue(String name, String advice) {
    assertThat(problemsWith(name + "=7000"))
        .singleElement()
        .asString()
        .startsWith(name + " is no setting")
        .contains(advice)
        .doesNotContain("7000");
  }

  @Test
  void anUnknownNameFailsTheStartUnlessTheProcessIsStandalone() {
    System.setProperty("nuvec.distributed.kye", "a-secret-of-some-length");
    try {
      assertThatThrownBy(GroupConfig::fromEnvironment)
          .isInstanceOf(DistributedConfigurationException.class)
          .hasMessage(
              "nuvec.distributed.kye is no setting (from a system property). Write nuvec.distributed.key.");

      System.setProperty("nuvec.distributed.standalone", "true");
      assertThat(GroupConfig.fromEnvironment()).asString().contains("standalone=true");
    } finally {
      System.clearProperty("nuvec.distributed.kye");
      System.clearProperty("nuvec.distributed.standalone");
    }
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

  /** A name with a dot is given as a system property, and any other as a variable. */
  private static List<String> problemsWith(String setting) {
    String[] parts = setting.split("=", 2);
    Properties properties = new Properties();
    if (!parts[0].contains(".")) {
      return UnknownNames.among(Map.of(parts[0], parts[1]), properties).problems();
    }
    properties.setProperty(parts[0], parts[1]);
    return UnknownNames.among(Map.of(), properties).problems();
  }
}
