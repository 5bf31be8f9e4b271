package io.nuvec.distributed.spring.template.internal;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.nuvec.distributed.spring.template.internal.ListenerStatistics.RequestOutcome;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Meters of this rank's requests, by listener. They read running totals when scraped. */
public final class TemplateMetrics implements SmartInitializingSingleton {
  private final Dispatcher dispatcher;
  private final ObjectProvider<MeterRegistry> meters;

  public TemplateMetrics(Dispatcher dispatcher, ObjectProvider<MeterRegistry> meters) {
    this.dispatcher = dispatcher;
    this.meters = meters;
  }

  @Override
  public void afterSingletonsInstantiated() {
    meters.ifUnique(
        registry ->
            dispatcher.whenListenersAreKnown(
                listeners -> listeners.statistics().forEach(one -> bind(registry, one))));
  }

  private static void bind(MeterRegistry registry, ListenerStatistics statistics) {
    Tags tags = Tags.of("listener", statistics.listener);
    Gauge.builder("nuvec.template.queue.depth", statistics.queued, LongAdder::sum)
        .description("Requests that wait on this rank")
        .tags(tags)
        .register(registry);
    FunctionTimer.builder(
            "nuvec.template.queue.time",
            statistics,
            s -> s.starts.sum(),
            s -> s.nanosQueued.sum(),
            TimeUnit.NANOSECONDS)
        .description("Requests that started, and how long they had waited")
        .tags(tags)
        .register(registry);
    FunctionCounter.builder(
            "nuvec.template.shed",
            statistics,
            s -> s.count(RequestOutcome.SHED).sum() + s.count(RequestOutcome.REJECTED).sum())
        .description("Requests turned away as they could not finish in time, or the queue was full")
        .tags(tags)
        .register(registry);
    for (RequestOutcome outcome : RequestOutcome.values()) {
      FunctionCounter.builder("nuvec.template.requests", statistics.count(outcome), LongAdder::sum)
          .description("Requests that have ended")
          .tags(tags.and("outcome", outcome.tag))
          .register(registry);
    }
  }
}
