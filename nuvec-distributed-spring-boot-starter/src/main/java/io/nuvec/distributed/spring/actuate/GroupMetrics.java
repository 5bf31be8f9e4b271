package io.nuvec.distributed.spring.actuate;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.engine.Operation;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Decorators;
import io.nuvec.distributed.internal.group.GroupHandle;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.internal.lifecycle.GroupCache;
import io.nuvec.distributed.internal.lifecycle.GroupObserver;
import io.nuvec.distributed.internal.lifecycle.Lifecycle;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Meters that read the group's running totals when scraped, so a call never enters Micrometer. */
final class GroupMetrics implements MeterBinder {
  private final Group group;

  GroupMetrics(Group group) {
    this.group = group;
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    Gauge.builder("nuvec.group.up", group, g -> GroupDescription.of(g).isUp() ? 1 : 0)
        .description("1 while the health indicator is UP, else 0")
        .register(registry);
    Gauge.builder("nuvec.group.generation", group, Group::generation)
        .description("The newest generation, or 0 before the first")
        .register(registry);
    Gauge.builder("nuvec.group.size", group, Group::size)
        .description("The ranks of the newest generation")
        .register(registry);
    if (Decorators.unwrap(group) instanceof Generations rejoining) {
      if (rejoining.isElastic()) {
        Gauge.builder("nuvec.group.spare", group, g -> GroupDescription.of(g).isSpare() ? 1 : 0)
            .description("1 while this instance waits for a place in a full group, else 0")
            .register(registry);
      }
      GroupCache cache = rejoining.cache();
      FunctionCounter.builder("nuvec.group.failures", cache.lifecycle(), Lifecycle::failures)
          .description("Generations that failed")
          .register(registry);
      CallStatistics statistics = cache.statistics();
      statistics.enable();
      for (Operation operation : GroupHandle.operations()) {
        bindCalls(registry, statistics, operation);
      }
      cache.lifecycle().observe(new WaitCounters(registry, statistics));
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

  /** A counter for each peer with a link, which is known only once a generation has formed. */
  private static final class WaitCounters implements GroupObserver {
    private final MeterRegistry registry;
    private final CallStatistics statistics;
    private final Set<Integer> bound = new HashSet<>();

    WaitCounters(MeterRegistry registry, CallStatistics statistics) {
      this.registry = registry;
      this.statistics = statistics;
    }

    @Override
    public void formed(Communicator group) {
      for (GroupHealth.Peer peer : group.health().peers()) {
        int rank = peer.rank();
        if (!peer.transport().equals("none") && bound.add(rank)) {
          FunctionCounter.builder("nuvec.peer.wait", statistics, s -> s.waitedNanos(rank) / 1e9)
              .description("Time in which calls could only wait for this rank")
              .baseUnit("seconds")
              .tag("peer", Integer.toString(rank))
              .register(registry);
        }
      }
    }
  }
}
