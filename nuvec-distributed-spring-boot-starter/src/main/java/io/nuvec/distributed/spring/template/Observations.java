package io.nuvec.distributed.spring.template;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.nuvec.distributed.spring.template.ListenerStatistics.Outcome;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes an invocation an {@link Observation} on its caller and on each rank. Spring itself depends
 * on this API, and without a registry it does nothing.
 */
final class Observations {
  private final Supplier<ObservationRegistry> registry;

  Observations(Supplier<ObservationRegistry> registry) {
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

  static void stop(Observation invocation, Outcome outcome, @Nullable Throwable error) {
    if (error != null) {
      invocation.error(error);
    }
    invocation.lowCardinalityKeyValue("outcome", outcome.tag).stop();
  }

  /** Makes the call within the caller's trace. It is given a place to leave its error. */
  Payload observeListener(
      Invocation invocation,
      String listener,
      int rank,
      Function<Consumer<Throwable>, Payload> call) {
    if (registry.get().isNoop()) {
      return call.apply(error -> {});
    }
    ReceiverContext<Map<String, String>> context = new ReceiverContext<>(Map::get);
    context.setCarrier(invocation.headers());
    Observation observation =
        Observation.createNotStarted("nuvec.listener", () -> context, registry.get())
            .contextualName(listener + " run")
            .lowCardinalityKeyValue("listener", listener)
            .highCardinalityKeyValue("rank", Integer.toString(rank))
            .highCardinalityKeyValue("caller.rank", Integer.toString(invocation.origin()));
    return Objects.requireNonNull(observation.observe(() -> call.apply(observation::error)));
  }
}
