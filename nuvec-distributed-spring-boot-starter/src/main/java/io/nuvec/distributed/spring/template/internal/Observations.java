package io.nuvec.distributed.spring.template.internal;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.nuvec.distributed.Member;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Makes an invocation an {@link Observation} on its caller and on each rank. Spring itself depends
 * on this API, and without a registry it does nothing.
 */
public final class Observations {
  private final Supplier<ObservationRegistry> registry;

  public Observations(Supplier<ObservationRegistry> registry) {
    this.registry = registry;
  }

  /** Starts the caller's, whose tracer fills the headers. */
  Observation startInvocation(String listener, Map<String, String> headers) {
    if (registry.get().isNoop()) {
      return Observation.NOOP;
    }
    SenderContext<Map<String, String>> context =
        new SenderContext<>((carrier, name, value) -> headers.put(name, value));
    context.setCarrier(headers);
    return Observation.createNotStarted("nuvec.invocation", () -> context, registry.get())
        .contextualName(listener + " invoke")
        .lowCardinalityKeyValue("listener", listener)
        .start();
  }

  /** The observation of a listener on this rank, within the caller's trace. It has not started. */
  Observation ofListener(Invocation invocation, String listener, int rank, List<Member> members) {
    if (registry.get().isNoop()) {
      return Observation.NOOP;
    }
    ReceiverContext<Map<String, String>> context = new ReceiverContext<>(Map::get);
    context.setCarrier(invocation.content().headers());
    return Observation.createNotStarted("nuvec.listener", () -> context, registry.get())
        .contextualName(listener + " run")
        .lowCardinalityKeyValue("listener", listener)
        .highCardinalityKeyValue("rank", Integer.toString(rank))
        .highCardinalityKeyValue("member", members.get(rank).id())
        .highCardinalityKeyValue("caller.member", members.get(invocation.origin()).id())
        .highCardinalityKeyValue("caller.rank", Integer.toString(invocation.origin()));
  }
}
