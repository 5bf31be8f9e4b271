package io.nuvec.distributed.spring.template;

import static io.nuvec.distributed.spring.Instances.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import brave.Tracing;
import brave.context.slf4j.MDCScopeDecorator;
import brave.handler.MutableSpan;
import brave.handler.SpanHandler;
import brave.propagation.ThreadLocalCurrentTraceContext;
import brave.propagation.TraceContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler.FirstMatchingCompositeObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BravePropagator;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingReceiverTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingSenderTracingObservationHandler;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import io.nuvec.distributed.spring.actuate.GroupActuatorAutoConfiguration;
import io.nuvec.distributed.spring.template.Deeds.Order;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Traces, logs and meters of three ranks, each with a tracer of its own and a decorated group. */
class ObservedTemplateTest {
  private static final Queue<MutableSpan> spans = new ConcurrentLinkedQueue<>();
  private static Cluster cluster;

  @Import(Deeds.class)
  @ImportAutoConfiguration(GroupActuatorAutoConfiguration.class)
  static class Observed {
    @Bean
    Tracing tracing() {
      return Tracing.newBuilder()
          .currentTraceContext(
              ThreadLocalCurrentTraceContext.newBuilder()
                  .addScopeDecorator(MDCScopeDecorator.get())
                  .build())
          .addSpanHandler(
              new SpanHandler() {
                @Override
                public boolean end(TraceContext context, MutableSpan span, Cause cause) {
                  return spans.add(span);
                }
              })
          .build();
    }

    @Bean
    ObservationRegistry observations(Tracing tracing) {
      Tracer tracer =
          new BraveTracer(
              tracing.tracer(), new BraveCurrentTraceContext(tracing.currentTraceContext()));
      BravePropagator propagator = new BravePropagator(tracing);
      ObservationRegistry registry = ObservationRegistry.create();
      registry
          .observationConfig()
          .observationHandler(
              new FirstMatchingCompositeObservationHandler(
                  new PropagatingSenderTracingObservationHandler<>(tracer, propagator),
                  new PropagatingReceiverTracingObservationHandler<>(tracer, propagator),
                  new DefaultTracingObservationHandler(tracer)));
      return registry;
    }

    @Bean
    MeterRegistry meters(List<MeterBinder> binders) {
      MeterRegistry registry = new SimpleMeterRegistry();
      binders.forEach(binder -> binder.bindTo(registry));
      return registry;
    }

    @Bean
    static BeanPostProcessor decorator() {
      return new BeanPostProcessor() {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
          return bean instanceof Group group ? decorate(group) : bean;
        }
      };
    }

    /** Only a {@code Group}, and so are its generations. */
    private static Object decorate(Group group) {
      var proxy = new ProxyFactory();
      proxy.setTarget(group);
      proxy.setInterfaces(Group.class);
      proxy.addAdvice(
          (MethodInterceptor)
              call -> {
                Object result = call.proceed();
                return result instanceof Group inner ? decorate(inner) : result;
              });
      return proxy.getProxy();
    }
  }

  @BeforeAll
  static void start() {
    cluster = Cluster.of(3, Observed.class);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @BeforeEach
  void forgetSpans() {
    spans.clear();
  }

  @ParameterizedTest
  @CsvSource({"ordered, false", "concurrent, true"})
  void oneTraceHasASpanOnEachRank(String listener, boolean async) {
    GroupTemplate template = cluster.template(1);
    Observation.createNotStarted("request", cluster.bean(1, ObservationRegistry.class))
        .observe(
            () ->
                async
                    ? template.invokeAsync(listener, Order.sum(1), int.class).join()
                    : template.invoke(listener, Order.sum(1), int.class));

    MutableSpan request = named("request").get(0);
    MutableSpan caller = named(listener + " invoke").get(0);
    assertThat(spans).hasSize(5).map(MutableSpan::traceId).containsOnly(request.traceId());
    assertThat(caller.parentId()).isEqualTo(request.id());
    assertThat(caller.tag("outcome")).isEqualTo("success");
    assertThat(named(listener + " run"))
        .allMatch(span -> span.parentId().equals(caller.id()))
        .map(span -> span.tag("rank"))
        .containsExactlyInAnyOrder("0", "1", "2");
  }

  @Test
  void aFailureIsLoggedWithTheTraceIdOnItsRank() {
    Queue<String> loggedIds = new ConcurrentLinkedQueue<>();
    AppenderBase<ILoggingEvent> appender =
        new AppenderBase<>() {
          @Override
          protected void append(ILoggingEvent event) {
            loggedIds.add("" + event.getMDCPropertyMap().get("traceId"));
          }
        };
    appender.start();
    var log = (ch.qos.logback.classic.Logger) LoggerFactory.getLogger(GroupTemplate.class);
    log.addAppender(appender);
    try {
      assertThatThrownBy(
              () -> cluster.template(1).invoke("ordered", new Order(1, 2, "throws", false)))
          .isInstanceOf(ListenerFailedException.class);
    } finally {
      log.detachAppender(appender);
    }

    eventually().until(() -> spans.size() == 4);
    assertThat(loggedIds).containsExactly(named("ordered invoke").get(0).traceId());
    assertThat(spans).filteredOn(span -> span.error() != null).hasSize(2);
  }

  @Test
  void metersCountRequestsAndTheListenersCalls() throws InterruptedException {
    GroupTemplate template = cluster.template(0);
    MeterRegistry meters = cluster.bean(0, MeterRegistry.class);
    var calls = meters.get("nuvec.calls").tag("operation", "all_reduce").functionTimer();
    double callsBefore = calls.count();
    var running = template.invokeAsync("ordered", new Order(1, 0, "waits", true));
    cluster.bean(0, Deeds.class).entered.acquire();
    var queued = template.invokeAsync("ordered", Order.sum(1));

    assertThatThrownBy(() -> template.withTimeout(Duration.ofMillis(1)).invoke("ordered", null))
        .isInstanceOf(InvocationTimeoutException.class);
    assertThat(meters.get("nuvec.template.queue.depth").tag("listener", "ordered").gauge().value())
        .isOne();
    cluster.bean(0, Deeds.class).released.release();
    running.join();
    queued.join();

    var requests =
        meters.get("nuvec.template.requests").tag("listener", "ordered").functionCounters();
    assertThat(requests)
        .filteredOn(counter -> counter.count() > 0)
        .map(counter -> counter.getId().getTag("outcome") + " " + counter.count())
        .containsExactlyInAnyOrder("success 2.0", "timeout 1.0");
    var waits = meters.get("nuvec.template.queue.time").tag("listener", "ordered").functionTimer();
    assertThat(waits.count()).isEqualTo(2);
    assertThat(waits.totalTime(TimeUnit.MILLISECONDS)).isGreaterThan(1);
    assertThat(calls.count() - callsBefore).isEqualTo(2);
    assertThat(meters.get("nuvec.calls").tag("operation", "all_gather").functionTimer().count())
        .isZero();
    assertThat(cluster.bean(0, GroupRuntime.class).recentCalls())
        .endsWith("listener 'ordered': allSum(int32 x 1)");
  }

  private static List<MutableSpan> named(String name) {
    return spans.stream().filter(span -> span.name().equals(name)).toList();
  }
}
