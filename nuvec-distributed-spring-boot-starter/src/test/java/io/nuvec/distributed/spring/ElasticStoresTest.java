package io.nuvec.distributed.spring;

import static io.nuvec.distributed.spring.Instances.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.store.Stores;
import java.nio.file.Path;
import java.time.Duration;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.transaction.TransactionStatus;

class ElasticStoresTest {
  private final EmbeddedDatabase database =
      new EmbeddedDatabaseBuilder()
          .setType(EmbeddedDatabaseType.H2)
          .generateUniqueName(true)
          .build();
  private final RosterStore table = new JdbcRosterStore(database, /* createTable= */ false);

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(NuvecDistributedAutoConfiguration.class))
          .withPropertyValues(
              "spring.application.name=Order Service",
              "nuvec.distributed.elastic.join-delay=0",
              "nuvec.distributed.ring.advertise=127.0.0.1");
  private final ApplicationContextRunner jdbc =
      runner.withPropertyValues("nuvec.distributed.elastic.store=JDBC");

  @AfterEach
  void shutDown() {
    database.shutdown();
  }

  @Test
  void jdbcNeedsNoOtherSettingAndTheGroupHasTheApplicationsName() {
    withDatabase()
        .run(
            context -> {
              awaitUp(context);
              assertThat(table.read("Order Service")).isPresent();
            });
  }

  @Test
  void theTableOfAnEmbeddedDatabaseIsMadeInModeEmbedded() {
    withDatabase()
        .withPropertyValues("nuvec.distributed.elastic.jdbc.initialize-schema=embedded")
        .run(context -> assertThat(awaitUp(context).generation()).isOne());
  }

  @Test
  void inModeNeverHealthAsksForTheTable() {
    withDatabase()
        .withPropertyValues("nuvec.distributed.elastic.jdbc.initialize-schema=never")
        .run(
            context ->
                eventually()
                    .untilAsserted(
                        () ->
                            assertThat(
                                    context.getBean(Group.class).health().details().get("forming"))
                                .contains("CREATE TABLE nuvec_roster")));
  }

  @Test
  void aWriteOutlastsTheRollbackOfTheCallersTransaction() throws Exception {
    RosterStore store = new JdbcRosterStore(new TransactionAwareDataSourceProxy(database));
    store.read("app");
    DataSourceTransactionManager transactions = new DataSourceTransactionManager(database);

    TransactionStatus transaction = transactions.getTransaction(null);
    store.compareAndSet("app", 0, "kept");
    transactions.rollback(transaction);

    assertThat(table.read("app")).contains(new RosterStore.Entry(1, "kept"));
  }

  @Test
  void jdbcWithoutADataSourceFailsTheStart() {
    jdbc.run(
        context -> assertThat(context).getFailure().hasMessageContaining("no DataSource bean"));
  }

  @Test
  void kubernetesWithoutItsClientFailsTheStart() {
    runner
        .withPropertyValues("nuvec.distributed.elastic.store=kubernetes")
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .hasMessageContaining("io.fabric8:kubernetes-client"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"nuvec.distributed.elastic.name=own", "nuvec.distributed.elastic.store=jdbc"})
  void aStoreBeanMakesTheGroupElasticAndReplacesANamedStore(String setting, @TempDir Path folder) {
    RosterStore own = Stores.open("file:" + folder);
    runner
        .withBean(RosterStore.class, () -> own)
        .withPropertyValues("nuvec.distributed.elastic.name=own", setting)
        .run(
            context -> {
              awaitUp(context);
              assertThat(own.read("own")).isPresent();
            });
  }

  @Test
  void aListOfHostsReplacesAStoreBean(@TempDir Path folder) {
    runner
        .withBean(RosterStore.class, () -> Stores.open("file:" + folder))
        .withPropertyValues(
            "MLX_RANK=0", "nuvec.distributed.ring.hosts=127.0.0.1:" + FreePorts.next())
        .run(
            context -> {
              awaitUp(context);
              assertThat(folder).isEmptyDirectory();
            });
  }

  private ApplicationContextRunner withDatabase() {
    return jdbc.withBean(DataSource.class, () -> new TransactionAwareDataSourceProxy(database));
  }

  private static Group awaitUp(ApplicationContext context) {
    return context.getBean(Group.class).current(Duration.ofSeconds(60));
  }
}
