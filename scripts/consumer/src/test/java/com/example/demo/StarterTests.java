package com.example.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.elastic.jdbc.JdbcRosterStore;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.spring.NuvecDistributedAutoConfiguration;
import io.nuvec.distributed.spring.actuate.GroupActuatorAutoConfiguration;
import io.nuvec.distributed.testing.LocalRanks;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.test.util.ReflectionTestUtils;

/** What depends on the version of Boot, and cannot be seen from outside the README's application. */
@Timeout(60)
class StarterTests {
  private static final String INDICATOR = "nuvecDistributedHealthIndicator";
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  NuvecDistributedAutoConfiguration.class, GroupActuatorAutoConfiguration.class));

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aStartWithNoRankIsExplained(CapturedOutput output) {
    String[] arguments = {
      "--nuvec.distributed.standalone=false",
      "--spring.main.web-application-type=none",
      "--spring.main.lazy-initialization=true"
    };

    assertThatException().isThrownBy(() -> DemoApplication.main(arguments));
    assertThat(output)
        .contains("cannot form as configured", "set nuvec.distributed.standalone=true");
  }

  @Test
  void anElasticGroupKeepsItsRosterInTheDataSource(@TempDir Path folder) {
    DataSource database = new DriverManagerDataSource("jdbc:h2:" + folder.resolve("roster"));
    runner
        .withBean(DataSource.class, () -> database)
        .withPropertyValues(
            "nuvec.distributed.elastic.store=jdbc",
            "nuvec.distributed.elastic.jdbc.initialize-schema=always",
            "nuvec.distributed.elastic.join-delay=0",
            "nuvec.distributed.ring.advertise=127.0.0.1")
        .run(
            context -> {
              context.getBean(Group.class).current(PATIENCE);
              assertThat(new JdbcRosterStore(database, false).read("default")).isPresent();
              assertThat(health(context)).startsWith("UP").contains("members");
            });
  }

  @Test
  void theHealthCheckEvictsAGroupThatAPeerHasLeft() {
    List<Map<String, String>> ranks = LocalRanks.of(2).properties();
    String hosts = ranks.get(0).get("nuvec.distributed.ring.hosts");
    int port = URI.create("//" + hosts.split(",")[0]).getPort();
    runner
        .withPropertyValues(
            "nuvec.distributed.rank=0",
            "nuvec.distributed.ring.hosts=" + hosts,
            "nuvec.distributed.startup=background",
            "nuvec.distributed.reform.enabled=false")
        .run(
            context -> {
              Group group = context.getBean(Group.class);
              try (Group peer = Distributed.connect(GroupConfig.from(ranks.get(1)::get))) {
                group.current(PATIENCE);
              }
              await().until(() -> !group.health().isUp());
              assertThat(isListening(port)).isTrue();

              assertThat(health(context)).startsWith("DOWN");
              await().until(() -> !isListening(port));
            });
  }

  @Test
  void theHealthContributorHasTheUsualSwitches() {
    String own = "management.health.nuvec-distributed.enabled=";
    ApplicationContextRunner allOff =
        runner.withPropertyValues("management.health.defaults.enabled=false");

    runner.withPropertyValues(own + false).run(c -> assertThat(c).doesNotHaveBean(INDICATOR));
    allOff.run(c -> assertThat(c).doesNotHaveBean(INDICATOR));
    allOff.withPropertyValues(own + true).run(c -> assertThat(c).hasBean(INDICATOR));
  }

  /** By reflection, as each Boot has the types in another package. */
  private static String health(ApplicationContext context) {
    Object health = ReflectionTestUtils.invokeMethod(context.getBean(INDICATOR), "health");
    return health.toString();
  }

  private static boolean isListening(int port) {
    try (Socket socket = new Socket("127.0.0.1", port)) {
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
