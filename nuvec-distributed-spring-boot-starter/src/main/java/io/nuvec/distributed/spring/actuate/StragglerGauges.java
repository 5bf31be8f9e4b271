package io.nuvec.distributed.spring.actuate;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.GroupObserver;

/** A gauge for each member of the newest generation, which says whether it is the straggler. */
final class StragglerGauges implements GroupObserver {
  private final MultiGauge gauges;
  private final Group group;

  StragglerGauges(MeterRegistry registry, Group group) {
    this.group = group;
    gauges =
        MultiGauge.builder("nuvec.straggler")
            .description("1 while the other members wait for this one, else 0")
            .register(registry);
  }

  @Override
  public void formed(Communicator generation) {
    gauges.register(
        generation.members().stream().map(Member::id).<MultiGauge.Row<?>>map(this::row).toList());
  }

  private MultiGauge.Row<Group> row(String id) {
    return MultiGauge.Row.of(
        Tags.of("member", id),
        group,
        same -> same.status().straggler().map(Member::id).filter(id::equals).isPresent() ? 1 : 0);
  }
}
