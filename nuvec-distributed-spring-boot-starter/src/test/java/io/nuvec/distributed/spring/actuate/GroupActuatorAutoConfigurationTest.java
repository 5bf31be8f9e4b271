package io.nuvec.distributed.spring.actuate;

import static io.nuvec.distributed.support.PairOfRanks.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.spring.NuvecDistributedAutoConfiguration;
import io.nuvec.distributed.spring.shard.Shards;
import io.nuvec.distributed.spring.shard.ShardsAutoConfiguration;
import io.nuvec.distributed.spring.template.GroupListener;
import io.nuvec.distributed.spring.template.GroupTemplateAutoConfiguration;
import io.nuvec.distributed.support.PairOfRanks;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class GroupActuatorAutoConfigurationTest {
  @AutoClose private final PairOfRanks pair = new PairOfRanks();

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  NuvecDistributedAutoConfiguration.class, GroupActuatorAutoConfiguration.class));
  private final ApplicationContextRunner rankZero =
      runner.withPropertyValues("MLX_RANK=0", "nuvec.distributed.ring.hosts=" + pair.hosts());

  @Test
  void healthIsDownWithItsPlaceWhileTheFirstGenerationForms() {
    rankZero
        .withPropertyValues("nuvec.distributed.startup=background")
        .run(
            context -> {
              soon().until(pair::rankZeroListens);

              Health health = context.getBean(HealthIndicator.class).health();

              assertThat(health.getStatus()).isEqualTo(Status.DOWN);
              assertThat(health.getDetails())
                  .containsEntry("backend", "ring")
                  .containsEntry("size", 2)
                  .containsEntry("generation", 0L)
                  .containsKey("error");
            });
  }

  static class Service {
    @Bean
    Shards<String> names() {
      return Shards.of(2, shard -> "name " + shard);
    }

    @GroupListener(value = "count", concurrency = 3)
    void count(List<String> words) {}
  }

  @Test
  void theEndpointListsTheListenersAndWhoHoldsWhichShard() {
    runner
        .withConfiguration(
            AutoConfigurations.of(
                GroupTemplateAutoConfiguration.class, ShardsAutoConfiguration.class))
        .withUserConfiguration(Service.class)
        .withPropertyValues(
            "nuvec.distributed.standalone=true", "management.endpoints.web.exposure.include=nuvec")
        .run(
            context -> {
              GroupEndpoint endpoint = context.getBean(GroupEndpoint.class);
              soon().until(() -> endpoint.group().get("status").equals("UP"));
              JsonNode facts = JsonMapper.shared().valueToTree(endpoint.group());
              assertThat(facts.at("/listeners/0/name").asString()).isEqualTo("count");
              assertThat(facts.at("/listeners/0/request").asString())
                  .isEqualTo("java.util.List<java.lang.String>");
              assertThat(facts.at("/shards/names/members"))
                  .hasToString("[{\"id\":\"0\",\"leaving\":false,\"ready\":[0,1],\"loading\":[]}]");
            });
  }

  @Test
  void withoutReformHealthEvictsAndStaysDownWithTheCause() {
    CompletableFuture<Group> peer = pair.startPeer();
    rankZero
        .withPropertyValues("nuvec.distributed.reform.enabled=false")
        .run(
            context -> {
              HealthIndicator indicator = context.getBean(HealthIndicator.class);
              peer.join().close();
              soon().until(() -> indicator.health().getStatus().equals(Status.DOWN));

              soon().until(() -> !pair.rankZeroListens());
              assertThat(indicator.health().getDetails().get("error"))
                  .asString()
                  .contains("PeerFailedException", "rank 1");
            });
  }

  @Test
  void metersCountCallsBytesAndTheWaitForAStraggler() {
    CompletableFuture<Group> peer = pair.startPeer();
    rankZero.run(
        context -> {
          MeterRegistry meters = new SimpleMeterRegistry();
          context.getBean(GroupMetrics.class).bindTo(meters);
          Group group = context.getBean(Group.class);
          CompletableFuture<Integer> caller = PairOfRanks.blockedSum(group);
          Thread.sleep(200);
          PairOfRanks.sum(peer.join());
          caller.join();

          FunctionTimer calls =
              meters.get("nuvec.calls").tag("operation", "all_reduce").functionTimer();
          assertThat(calls.count()).isOne();
          double waited = meters.get("nuvec.peer.wait").tag("peer", "1").functionCounter().count();
          assertThat(waited).isPositive().isLessThanOrEqualTo(calls.totalTime(TimeUnit.SECONDS));
          assertThat(
                  meters
                      .get("nuvec.calls.data")
                      .tag("operation", "all_reduce")
                      .functionCounter()
                      .count())
              .isEqualTo(Integer.BYTES);
          assertThat(meters.get("nuvec.group.up").gauge().value()).isOne();
        });
  }

  @Test
  void theEndpointAndAMeterNameTheMemberThatACallWaitsFor() {
    CompletableFuture<Group> peer = pair.startPeer();
    rankZero.run(
        context -> {
          MeterRegistry meters = new SimpleMeterRegistry();
          context.getBean(GroupMetrics.class).bindTo(meters);
          GroupEndpoint endpoint = new GroupEndpoint(context.getBean(GroupInspector.class));
          assertThat(endpoint.group()).doesNotContainKey("straggler");

          CompletableFuture<Integer> caller = PairOfRanks.blockedSum(context.getBean(Group.class));
          soon().until(() -> "1".equals(endpoint.group().get("straggler")));

          assertThat(meters.get("nuvec.straggler").tag("member", "1").gauge().value()).isOne();
          assertThat(meters.get("nuvec.straggler").tag("member", "0").gauge().value()).isZero();
          JsonNode progress = JsonMapper.shared().valueToTree(endpoint.group()).get("progress");
          assertThat(progress.at("/0/call").asString()).isEqualTo("call 1, allSum(int32 x 1)");
          assertThat(progress.at("/1/collectives").asLong()).isZero();
          PairOfRanks.sum(peer.join());
          caller.join();
        });
  }

  @Test
  void theEndpointListsMembersWithVersionsAndWhoHasGoneAndIsMissing() {
    CompletableFuture<Group> peer = pair.startPeer();
    rankZero
        .withPropertyValues("spring.application.version=1.10")
        .run(
            context -> {
              GroupEndpoint endpoint = new GroupEndpoint(context.getBean(GroupInspector.class));
              JsonNode up = JsonMapper.shared().valueToTree(endpoint.group());
              assertThat(up.at("/members/0/version").asString()).isEqualTo("1.10");
              assertThat(up.at("/members/1").propertyNames())
                  .containsExactly("rank", "id", "address");
              assertThat(up.at("/peers/0").propertyNames())
                  .containsExactly("rank", "id", "state", "transport", "silence-ms");

              peer.join().close();
              soon().until(() -> List.of(1).equals(endpoint.group().get("missing")));

              JsonNode change = JsonMapper.shared().valueToTree(endpoint.group()).at("/changes/1");
              assertThat(change.propertyNames())
                  .containsExactly("generation", "time", "member", "change", "cause");
              assertThat(change.get("member").asString()).isEqualTo("1");
              assertThat(change.get("change").asString()).isEqualTo("left");
            });
  }

  @Test
  void theApplicationsOwnGroupGetsHealthToo() {
    runner
        .withBean(Group.class, Distributed::single)
        .run(
            context ->
                assertThat(context.getBean(HealthIndicator.class).health().getStatus())
                    .isEqualTo(Status.UP));
  }

  @Test
  void aGroupThatTheApplicationWrapsKeepsItsMetersAndRecentCalls() {
    BeanPostProcessor wrapper =
        new BeanPostProcessor() {
          @Override
          public Object postProcessAfterInitialization(Object bean, String name) {
            return bean instanceof Group group
                ? Proxy.newProxyInstance(
                    Group.class.getClassLoader(),
                    new Class<?>[] {Group.class},
                    (proxy, method, arguments) -> method.invoke(group, arguments))
                : bean;
          }
        };
    CompletableFuture<Group> peer = pair.startPeer();
    rankZero
        .withInitializer(c -> c.getBeanFactory().addBeanPostProcessor(wrapper))
        .run(
            context -> {
              MeterRegistry meters = new SimpleMeterRegistry();
              context.getBean(GroupMetrics.class).bindTo(meters);
              PairOfRanks.assertSumTogether(context.getBean(Group.class), peer.join());

              assertThat(
                      meters
                          .get("nuvec.calls")
                          .tag("operation", "all_reduce")
                          .functionTimer()
                          .count())
                  .isOne();
              assertThat(context.getBean(GroupInspector.class).recentCalls()).hasSize(1);
            });
  }

  @Test
  void eachPartCanBeOffByItself() {
    runner
        .withPropertyValues("management.health.nuvec-distributed.enabled=false")
        .run(
            context ->
                assertThat(context)
                    .doesNotHaveBean(HealthIndicator.class)
                    .doesNotHaveBean(GroupEndpoint.class)
                    .hasSingleBean(GroupMetrics.class));
    runner
        .withClassLoader(new FilteredClassLoader("io.micrometer.core"))
        .run(
            context ->
                assertThat(context)
                    .hasSingleBean(HealthIndicator.class)
                    .doesNotHaveBean("nuvecGroupMetrics"));
  }
}
