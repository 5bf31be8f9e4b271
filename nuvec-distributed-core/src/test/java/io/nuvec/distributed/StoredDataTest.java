package io.nuvec.distributed;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.config.Selection;
import io.nuvec.distributed.internal.store.Stores;
import io.nuvec.distributed.registry.Distributed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.stream.Stream;
import org.h2.jdbcx.JdbcDataSource;
import org.h2.tools.RunScript;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What release 0.2.0 wrote or read still opens, and means the same. */
class StoredDataTest {
  private static final Path STORED = Path.of("src/test/resources/stored/0.2.0");
  private static final long STORED_GENERATION = 2;

  @Test
  void aGroupGoesOnFromItsRecordInAFolder(@TempDir Path folder) throws IOException {
    Path record = Files.createDirectory(folder.resolve("nuvec-orders"));
    try (Stream<Path> files = Files.list(STORED.resolve("roster/nuvec-orders"))) {
      for (Path file : files.toList()) {
        Files.copy(file, record.resolve(file.getFileName()));
      }
    }

    assertFormsNextGeneration(
        GroupConfig.builder().set("elastic.store", "file:" + folder).set("elastic.name", "orders"));

    try (Stores.Opened store = Stores.open("file:" + folder)) {
      assertThat(store.read("orders").orElseThrow().text())
          .as("the token, which has crossed the network, is replaced")
          .contains("\"secret\"")
          .doesNotContain("80418faa1c44137677deca0e4f003aad");
    }
  }

  @Test
  void aGroupGoesOnFromItsRecordInATable() throws IOException, SQLException {
    JdbcDataSource database = new JdbcDataSource();
    database.setURL("jdbc:h2:mem:stored");
    RosterStore store = new JdbcRosterStore(database, /* createTable= */ false);
    try (Connection connection = database.getConnection();
        var dump = Files.newBufferedReader(STORED.resolve("roster.sql"))) {
      RunScript.execute(connection, dump);

      assertFormsNextGeneration(
          GroupConfig.builder().elasticStore(store).set("elastic.name", "Order Service"));
    } finally {
      store.release();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          hosts-from-launch.json | [[127.0.0.1:11043], [127.0.0.1:11044], [127.0.0.1:11045]]
          hosts-by-hand.txt      | [[n1:32323], [n1:32324], [n2:7000], [n3:7000]]
          mlx-launch.json        | [[10.0.0.1:32323], [10.0.0.2:32324], [10.0.0.3:32325]]
          """)
  void aHostfileGivesTheSameRanks(String file, String hosts) {
    RingLayout ring =
        (RingLayout) layoutOf(GroupConfig.builder().ringHostfile(STORED.resolve(file)));

    assertThat(ring.hosts()).hasToString(hosts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          devices.json    | true  | [[[], [rdma_en2, rdma_en4], [rdma_en3]], [[rdma_en2, rdma_en4], [], [rdma_en3]], [[rdma_en2], [rdma_en3], []]]
          mlx-launch.json | false | [[[], [rdma_en2], [rdma_en3]], [[rdma_en2], [], [rdma_en3]], [[rdma_en2], [rdma_en3], []]]
          """)
  void aDeviceFileGivesTheSameCables(String file, boolean mesh, String devices) {
    GroupConfig.Builder settings =
        GroupConfig.builder().jacclCoordinator("127.0.0.1:1").jacclDevices(STORED.resolve(file));
    JacclLayout cables = (JacclLayout) layoutOf(settings);

    assertThat(cables.devices()).hasToString(devices);
    assertThat(cables.mesh()).isEqualTo(mesh);
  }

  /** The record's members are dead. A process that overlooked it would form generation 1. */
  private static void assertFormsNextGeneration(GroupConfig.Builder settings) {
    settings
        .set("ring.advertise", "127.0.0.1")
        .timeout(Duration.ofSeconds(2))
        .formTimeout(Duration.ofSeconds(30));
    try (Group group = Distributed.connect(settings.build())) {
      assertThat(group.generation()).isEqualTo(STORED_GENERATION + 1);
      assertThat(group.size()).isOne();
    }
  }

  private static Layout layoutOf(GroupConfig.Builder settings) {
    Selection selection = ConfigAccess.of(settings.rank(0).build()).select(true, Backend.ANY);
    return ((Selection.Chosen) selection).layout();
  }
}
