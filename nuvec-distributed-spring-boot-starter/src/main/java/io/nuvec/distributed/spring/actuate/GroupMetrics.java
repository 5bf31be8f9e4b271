package io.nuvec.distributed.spring.actuate;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.Operation;
import io.nuvec.distributed.internal.registry.GroupCache;
import io.nuvec.distributed.internal.registry.RejoiningGroup;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Meters that read the group's running totals when scraped, so a call never enters Micrometer. */
final class GroupMetrics implements MeterBinder {
  /** Larger groups link neighbours only, so there is nobody else to wait for. */
  private static final int MOST_RANKS_ALL_LINKED = 16;

  private final Group group;

  GroupMetrics(Group group) {
    this.group = group;
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    Gauge.builder("nuvec.group.up", group, g -> g.health().isUp() ? 1 : 0)
        .description("1 while the group can take calls, else 0")
        .register(registry);
    Gauge.builder("nuvec.group.generation", group, Group::generation)
        .description("The newest generation, or 0 before the first")
        .register(registry);
    if (group instanceof RejoiningGroup rejoining) {
      GroupCache cache = rejoining.cache();
      FunctionCounter.builder("nuvec.group.failures", cache, GroupCache::failures)
          .description("Generations that went down")
          .register(registry);
      CallStatistics statistics = cache.statistics();
      statistics.enable();
      for (Operation operation : Operation.values()) {
        bindCalls(registry, statistics, operation);
      }
      linkedPeers().forEach(peer -> bindWait(registry, statistics, peer));
    }
  }

  private static void bindCalls(
      MeterRegistry registry, CallStatistics statistics, Operation operation) {
    String name = operation.name().toLowerCase(Locale.ROOT);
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

  private static void bindWait(MeterRegistry registry, CallStatistics statistics, int peer) {
    FunctionCounter.builder("nuvec.peer.wait", statistics, s -> s.waitedNanos(peer) / 1e9)
        .description("Time in which calls could only wait for this rank")
        .baseUnit("seconds")
        .tag("peer", Integer.toString(peer))
        .register(registry);
  }

  private IntStream linkedPeers() {
    int rank = group.rank();
    int size = group.size();
    return size <= MOST_RANKS_ALL_LINKED
        ? IntStream.range(0, size).filter(peer -> peer != rank)
        : IntStream.of((rank + size - 1) % size, (rank + 1) % size);
  }
}
