package io.nuvec.distributed.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.registry.GroupRegistry;
import io.nuvec.distributed.support.PairOfRanks;
import io.nuvec.distributed.testing.LocalRanks;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StandaloneTest {
  @ParameterizedTest
  @CsvSource({
    "ring.hosts, '127.0.0.1:1,127.0.0.1:2'",
    "ring.hosts, ${HOSTS}",
    "ring.hostfile, no-such-file.json",
    "ring.coordinator, 127.0.0.1:1",
    "elastic.store, jdbc",
    "backend, jaccl",
    "key, short",
    "timeout, soon"
  })
  void itIsAGroupOfOneWhateverElseIsSet(String name, String value) {
    GroupConfig config =
        GroupConfig.builder()
            .readVariables(Map.of("NUVEC_DISTRIBUTED_STANDALONE", "true", "MLX_RANK", "1")::get)
            .strict(true)
            .set(name, value)
            .build();

    try (Group connected = Distributed.connect(config);
        GroupRegistry registry = new GroupRegistry(config)) {
      assertThat(PairOfRanks.sum(connected)).isOne();
      assertThat(PairOfRanks.sum(registry.init())).isOne();
      assertThat(PairOfRanks.sum(registry.init(true, Backend.JACCL))).isOne();
    }
  }

  @Test
  void itLeavesAStoreAlone(@TempDir Path folder) {
    GroupConfig config =
        GroupConfig.builder().set("elastic.store", "file:" + folder).standalone(true).build();

    try (Group group = Distributed.connect(config)) {
      assertThat(group.size()).isOne();
      assertThat(folder).isEmptyDirectory();
    }
  }

  @ParameterizedTest
  @CsvSource({"ring.hosts, '127.0.0.1:1,127.0.0.1:2'", "ring.coordinator, 127.0.0.1:1"})
  void turnedOffAgainTheErrorForNoRankNamesIt(String name, String value) {
    GroupConfig alone = GroupConfig.builder().set(name, value).size(2).standalone(true).build();

    assertThatThrownBy(() -> Distributed.connect(alone.toBuilder().standalone(false).build()))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("no rank is set", "nuvec.distributed.standalone=true");
  }

  @Test
  void theRanksOfATestOverrideIt() {
    Map<String, String> rank = LocalRanks.of(2).properties().get(0);
    GroupConfig config = GroupConfig.builder().standalone(true).read("test", rank::get).build();

    assertThat(ConfigAccess.of(config).isStandalone()).isFalse();
  }

  @Test
  void itsOwnValueIsChecked() {
    assertThatThrownBy(GroupConfig.builder().set("standalone", "ture")::build)
        .hasMessageStartingWith("nuvec.distributed.standalone is 'ture'");
  }
}
