package io.nuvec.distributed.spring.actuate;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.engine.Operation;
import io.nuvec.distributed.internal.group.GroupHandle;
import io.nuvec.distributed.internal.lifecycle.GroupRuntime;
import java.util.concurrent.TimeUnit;

/** Meters that read the group's running totals when scraped, so a call never enters Micrometer. */
final class GroupMetrics implements MeterBinder {
  private final GroupInspector inspector;
  private final Group group;
  private final GroupRuntime runtime;

  GroupMetrics(GroupInspector inspector) {
    this.inspector = inspector;
    group = inspector.group();
    runtime = inspector.runtime();
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    Gauge.builder("nuvec.group.up", inspector, now -> now.isUp() ? 1 : 0)
        .description("1 while the health indicator is UP, else 0")
        .register(registry);
    Gauge.builder("nuvec.group.generation", group, Group::generation)
        .description("The newest generation, or 0 before the first")
        .register(registry);
    Gauge.builder("nuvec.group.size", group, Group::size)
        .description("The ranks of the newest generation")
        .register(registry);
    if (runtime instanceof GroupRuntime.Following following) {
      if (following.isElastic()) {
        Gauge.builder("nuvec.group.spare", following, f -> f.isSpare() ? 1 : 0)
            .description("1 while this instance waits for a place in a full group, else 0")
            .register(registry);
      }

      FunctionCounter.builder("nuvec.group.failures", following, GroupRuntime.Following::failures)
          .description("Generations that failed")
          .register(registry);
      CallStatistics statistics = following.statistics();
      statistics.enable();
      for (Operation operation : GroupHandle.operations()) {
        bindCalls(registry, statistics, operation);
      }
      following.observe(new WaitCounters(registry, statistics));
      following.observe(new StragglerGauges(registry, group));
    }
  }

  private static void bindCalls(
      MeterRegistry registry, CallStatistics statistics, Operation operation) {
    String name = operation.meterName();
    FunctionTimer.builder(
            "nuvec.calls",
            statistics,
            s -> s.calls(operation),
            s -> s.nanos(operation),
            TimeUnit.NANOSECONDS)
        .description("Calls that succeeded, and their time")
        .tag("operation", name)
        .register(registry);
    FunctionCounter.builder("nuvec.calls.data", statistics, s -> s.bytes(operation))
        .description("The size of those calls' buffers")
        .baseUnit(BaseUnits.BYTES)
        .tag("operation", name)
        .register(registry);
  }
}
