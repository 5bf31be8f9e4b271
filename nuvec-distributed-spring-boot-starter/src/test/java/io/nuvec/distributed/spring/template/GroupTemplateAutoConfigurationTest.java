package io.nuvec.distributed.spring.template;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.NuvecDistributedAutoConfiguration;
import io.nuvec.distributed.spring.template.Probes.Job;
import io.nuvec.distributed.spring.template.Probes.Point;
import io.nuvec.distributed.spring.template.internal.Dispatcher;
import java.lang.management.ManagementFactory;
import java.time.LocalDate;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import kotlin.coroutines.Continuation;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.annotation.Async;
import reactor.core.publisher.Mono;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

class GroupTemplateAutoConfigurationTest {
  private final ApplicationContextRunner alone =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  NuvecDistributedAutoConfiguration.class, GroupTemplateAutoConfiguration.class));

  @Test
  void worksInAGroupOfOne() {
    alone
        .withBean(Probes.class)
        .run(
            context -> {
              GroupOperations template = context.getBean(GroupOperations.class);
              assertThatThrownBy(() -> template.invoke("job", new Job(1, 0)))
                  .isInstanceOf(ListenerFailedException.class)
                  .hasRootCauseMessage("job 1 is cursed");
              assertThat(template.invokeAll("job", Job.sound(2), int.class)).containsExactly(2);
              assertThat(template.invoke("echo", new byte[5000], byte[].class)).hasSize(5000);
            });
  }

  @Test
  void refusesTheMlxWireAtOnce() {
    try (Cluster cluster = Cluster.of(2, Probes.class, "nuvec.distributed.wire=mlx")) {
      assertThatThrownBy(() -> cluster.template(0).invoke("nothing", null))
          .isInstanceOf(UnsupportedOperationException.class)
          .hasMessageContaining("needs the nuvec wire");
    }
  }

  @Test
  void aRankWithNoListenersAnswersThatItHasNone() {
    try (Cluster cluster =
        Cluster.of(
            2,
            false,
            rank -> rank == 0 ? Probes.class : Cluster.Starter.class,
            "spring.main.lazy-initialization=true")) {
      assertThatThrownBy(() -> cluster.template(0).invoke("job", Job.sound(1)))
          .isInstanceOf(ListenerFailedException.class)
          .hasMessageContainingAll("'job'", "rank 1", "no such listener");
    }
  }

  static class NotYetConcurrent {
    @GroupListener("unlinked")
    int unlinked(int value) {
      return -value;
    }
  }

  @Test
  void aListenerThatIsConcurrentOnOnlySomeRanksStillRuns() {
    try (Cluster cluster =
        Cluster.of(2, false, rank -> rank == 0 ? Deeds.class : NotYetConcurrent.class)) {
      for (int rank = 0; rank < 2; rank++) {
        assertThat(cluster.template(rank).invokeAll("unlinked", 1, int.class))
            .containsExactly(1, -1);
      }
    }
  }

  static class ThreadProbe {
    @GroupListener("cpu")
    long cpuNanos() {
      return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }
  }

  @Test
  void idleRanksSleepForLongerThanAnyTimeout() throws InterruptedException {
    try (Cluster cluster = Cluster.of(2, ThreadProbe.class, "nuvec.distributed.call-timeout=1.5")) {
      GroupTemplate template = cluster.template(0);
      template.invokeAll("cpu", null, long.class);
      long before = template.invokeAll("cpu", null, long.class).get(1);
      Thread.sleep(2000);
      long after = template.invokeAll("cpu", null, long.class).get(1);

      assertThat(after - before).as("nanoseconds of CPU in 2 s").isLessThan(100_000_000);
    }
  }

  @ParameterizedTest
  @CsvSource({"nuvec.distributed.enabled", "nuvec.distributed.template.enabled"})
  void canBeTurnedOff(String property) {
    alone
        .withPropertyValues(property + "=false")
        .run(context -> assertThat(context).doesNotHaveBean(Dispatcher.class));
  }

  @ParameterizedTest
  @CsvSource({"timeout, 0", "timeout, abc", "queue-capacity, 0", "max-payload-size, -1"})
  void aBadLimitFailsTheStart(String name, String value) {
    String property = "nuvec.distributed.template." + name;
    alone
        .withPropertyValues(property + "=" + value)
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .rootCause()
                    .hasMessageContainingAll(property, value));
  }

  @Test
  void aBareTimeoutIsSeconds() {
    alone
        .withBean(Probes.class)
        .withPropertyValues("nuvec.distributed.template.timeout=0.25")
        .run(
            context ->
                assertThatThrownBy(
                        () -> context.getBean(GroupTemplate.class).invoke("hold", new Job(0, -1)))
                    .isInstanceOf(InvocationTimeoutException.class));
    alone
        .withPropertyValues("nuvec.distributed.template.timeout=7")
        .run(
            context ->
                assertThat(context.getBean(GroupTemplateProperties.class).parsedTimeout())
                    .hasSeconds(7));
  }

  static class TwoRequests {
    @GroupListener("x")
    void listen(String first, String second, Group group) {}
  }

  static class Asynchronous {
    @GroupListener("x")
    CompletableFuture<String> listen() {
      return new CompletableFuture<>();
    }
  }

  static class Reactive {
    @GroupListener("x")
    Mono<String> listen() {
      return Mono.just("never subscribed to");
    }
  }

  /** What Kotlin makes of a {@code suspend fun}. */
  static class Suspending {
    @GroupListener("x")
    Object listen(Continuation<String> rest) {
      return rest;
    }
  }

  static class InBackground {
    @Async
    @GroupListener("x")
    void listen() {}
  }

  static class NegativeConcurrency {
    @GroupListener(value = "x", concurrency = -1)
    void listen() {}
  }

  static class Twins {
    @GroupListener("x")
    void first() {}

    @GroupListener("x")
    void second() {}
  }

  @Test
  void aBadListenerFailsTheStart() {
    Map.of(
            TwoRequests.class, "only one request",
            Asynchronous.class, "before it returns",
            Reactive.class, "not a Mono",
            Suspending.class, "Take 'suspend' away",
            InBackground.class, "Take @Async away",
            NegativeConcurrency.class, "concurrency of -1",
            Twins.class, "shares the name 'x'")
        .forEach(
            (type, problem) ->
                alone
                    .withBean(type)
                    .run(
                        context ->
                            assertThat(context)
                                .getFailure()
                                .rootCause()
                                .hasMessageContainingAll(type.getName(), problem)));
  }

  static class Describer<T> {
    @GroupListener("describe")
    public String describe(T request) {
      return request.toString();
    }
  }

  static class PointDescriber extends Describer<Point> {}

  @Test
  void aListenerMayBeInheritedAndAdvised() {
    ProxyFactory proxy = new ProxyFactory(new PointDescriber());
    proxy.addAdvice((MethodInterceptor) call -> "advised " + call.proceed());
    alone
        .withBean(PointDescriber.class, () -> (PointDescriber) proxy.getProxy())
        .run(
            context ->
                assertThat(
                        context
                            .getBean(GroupTemplate.class)
                            .invoke("describe", new Point(1, 2), String.class))
                    .isEqualTo("advised Point[x=1, y=2]"));
  }

  record Booking(LocalDate firstDay) {}

  @Test
  void usesTheApplicationsJsonMapper() {
    JsonMapper snakeCase =
        JsonMapper.builder().propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE).build();
    alone
        .withBean(Probes.class)
        .withBean(JsonMapper.class, () -> snakeCase)
        .run(
            context ->
                assertThat(
                        context
                            .getBean(GroupTemplate.class)
                            .invoke(
                                "describe", new Booking(LocalDate.of(2030, 1, 2)), String.class))
                    .isEqualTo("{first_day=2030-01-02}"));
  }
}
