package io.nuvec.distributed.spring.shard.internal;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.BitSet;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Gauges of this member's shards, by bean. */
public record ShardMetrics(ShardHost host, ObjectProvider<MeterRegistry> meters)
    implements SmartInitializingSingleton {
  @Override
  public void afterSingletonsInstantiated() {
    meters.ifUnique(registry -> host.sets().forEach(set -> bind(registry, set)));
  }

  private static void bind(MeterRegistry registry, ShardSet set) {
    gauge(
        registry,
        set,
        "ready",
        "Copies that serve on this member",
        (map, rank) -> map.holdingsOf(rank).ready());
    gauge(registry, set, "loading", "Copies that this member has yet to load", ShardMap::awaitedBy);
    gauge(registry, set, "missing", "Shards that no member has ready", (map, rank) -> map.missing);
  }

  private static void gauge(
      MeterRegistry registry,
      ShardSet set,
      String name,
      String description,
      BiFunction<ShardMap, Integer, BitSet> shards) {
    Supplier<Number> count =
        () -> {
          ShardSet.View view = set.view();
          return view == null
              ? Double.NaN
              : shards.apply(view.map(), view.group().rank()).cardinality();
        };
    Gauge.builder("nuvec.shards." + name, count)
        .description(description)
        .tag("shards", set.holder.name)
        .register(registry);
  }
}
