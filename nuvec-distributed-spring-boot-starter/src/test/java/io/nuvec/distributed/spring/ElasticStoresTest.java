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
import java.util.Map;
import java.util.concurrent.Callable;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class ElasticStoresTest {
  private DriverManagerDataSource database;
  private RosterStore table;

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(NuvecDistributedAutoConfiguration.class))
          .withPropertyValues(
              "spring.application.name=Order Service",
              "nuvec.distributed.elastic.join-delay=0",
              "nuvec.distributed.ring.advertise=127.0.0.1");
  private final ApplicationContextRunner jdbc =
      runner.withPropertyValues("nuvec.distributed.elastic.store=JDBC");

  private static final String MEMORY = "jdbc:h2:mem:private;DB_CLOSE_DELAY=-1";

  @BeforeEach
  void open(@TempDir Path folder) {
    database = new DriverManagerDataSource("jdbc:h2:" + folder.resolve("shared"));
    table = new JdbcRosterStore(database, /* createTable= */ false);
  }

  @AfterEach
  void shutDown() {
    table.release();
    new JdbcTemplate(database).execute("SHUTDOWN");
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
  void aDatabaseInThisProcessFailsTheStartUnlessItRunsAloneOrAStoreBeanAsksForIt() {
    DataSource memory = new DriverManagerDataSource(MEMORY);
    ApplicationContextRunner trap = jdbc.withBean(DataSource.class, () -> memory);

    trap.run(
        context ->
            assertThat(context)
                .getFailure()
                .hasMessageContainingAll("in this process's memory", "file:roster", "standalone"));
    trap.withPropertyValues("nuvec.distributed.standalone=true")
        .run(context -> assertThat(awaitUp(context).size()).isOne());
    trap.withBean(
            RosterStore.class,
            () -> new JdbcRosterStore(memory),
            bean -> bean.setDestroyMethodName("release"))
        .run(context -> assertThat(awaitUp(context).generation()).isOne());
  }

  static class OwnDatabase {
    @Bean(defaultCandidate = false)
    @NuvecDataSource
    DataSource rosters(@Value("${shared.url}") String url) {
      return new DriverManagerDataSource(url);
    }
  }

  @Test
  void aMarkedDataSourceAndANamedTableAreUsed() {
    new JdbcTemplate(database).execute("CREATE SCHEMA ops");
    jdbc.withBean(
            "application",
            DataSource.class,
            () -> new DriverManagerDataSource(MEMORY),
            bean -> bean.setPrimary(true))
        .withUserConfiguration(OwnDatabase.class)
        .withPropertyValues(
            "shared.url=" + database.getUrl(), "nuvec.distributed.elastic.jdbc.table=ops.members")
        .run(
            context -> {
              awaitUp(context);
              assertThat(
                      new JdbcTemplate(database)
                          .queryForObject("SELECT COUNT(*) FROM ops.members", int.class))
                  .isOne();
            });
  }

  @Test
  void theStoresConnectionIsClosedWithTheApplication() {
    Callable<Integer> others =
        () ->
            new JdbcTemplate(database)
                .queryForObject("SELECT COUNT(*) - 1 FROM INFORMATION_SCHEMA.SESSIONS", int.class);
    withDatabase()
        .run(
            context -> {
              awaitUp(context);
              eventually().during(Duration.ofMillis(300)).until(others, count -> count > 0);
            });

    eventually().atMost(Duration.ofSeconds(5)).until(others, count -> count == 0);
  }

  @Test
  void aTableThatIsNoNameFailsTheStart() {
    withDatabase()
        .withPropertyValues("nuvec.distributed.elastic.jdbc.table=my roster")
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .hasMessageContaining("elastic.jdbc.table: 'my roster' is no table name"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void behindAProxyThatSplitsReadsFromWritesTheRecordIsOnThePrimary(
      boolean routing, @TempDir Path folder) {
    DataSource replica = new DriverManagerDataSource("jdbc:h2:" + folder.resolve("replica"));
    AbstractRoutingDataSource router =
        new AbstractRoutingDataSource() {
          @Override
          protected Object determineCurrentLookupKey() {
            return TransactionSynchronizationManager.isActualTransactionActive()
                && !TransactionSynchronizationManager.isCurrentTransactionReadOnly();
          }
        };
    router.setTargetDataSources(Map.of(true, database, false, replica));
    router.initialize();
    LazyConnectionDataSourceProxy lazy =
        new LazyConnectionDataSourceProxy(routing ? router : database);
    lazy.setReadOnlyDataSource(replica);

    jdbc.withBean(DataSource.class, () -> lazy)
        .run(
            context -> {
              awaitUp(context);
              assertThat(table.read("Order Service")).isPresent();
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"never", "embedded"})
  void ifItMayNotMakeTheTableHealthAsksForIt(String mode) {
    withDatabase()
        .withPropertyValues("nuvec.distributed.elastic.jdbc.initialize-schema=" + mode)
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
    store.release();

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
