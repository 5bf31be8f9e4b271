package io.nuvec.distributed.spring.template.internal;

import io.micrometer.observation.Observation;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The caller's side of an invocation: it queues the request, observes it, and delivers its end. */
public record Invoker(
    Dispatcher dispatcher, Payloads payloads, Observations observations, Duration timeout) {
  public Invoker withTimeout(Duration other) {
    return new Invoker(dispatcher, payloads, observations, other);
  }

  public <T extends @Nullable Object> T invoke(
      String listener, @Nullable Object value, Results wanted, Function<Reply, T> reader) {
    Pending pending = prepare(listener, value, wanted);
    dispatcher.submit(pending.queue, pending.request);
    pending.queue.await(pending.request);
    return finish(pending, reader);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Withdrawing cannot fail.
  public <T extends @Nullable Object> CompletableFuture<T> invokeAsync(
      String listener, @Nullable Object value, Results wanted, Function<Reply, T> reader) {
    CompletableFuture<T> future = new CompletableFuture<>();
    try {
      Pending pending = prepare(listener, value, wanted);
      pending.request.deliverTo(
          future, () -> TemplateThreads.complete(future, () -> finish(pending, reader)));
      dispatcher.submit(pending.queue, pending.request);
      future.whenComplete((result, error) -> pending.queue.withdraw(pending.request));
    } catch (RuntimeException e) {
      future.completeExceptionally(e);
    }
    return future;
  }

  private Pending prepare(String listener, @Nullable Object value, Results wanted) {
    Listeners.checkName(listener);
    RequestQueue queue = dispatcher.queueFor(listener);
    ListenerStatistics statistics = queue.listeners.statisticsOf(listener);
    Payload payload = payloads.writeToSend(value, "request");
    Map<String, String> headers = new HashMap<>();
    Observation observation = observations.startInvocation(statistics.listener, headers);
    Request request = new Request(listener, payload, wanted, timeout, headers, statistics);
    return new Pending(request, queue, observation);
  }

  private <T extends @Nullable Object> T finish(Pending pending, Function<Reply, T> reader) {
    Request request = pending.request;
    try {
      return reader.apply(new Reply(request.listener, request.results(), payloads));
    } catch (RuntimeException e) {
      pending.observation.error(e);
      throw e;
    } finally {
      pending.observation.lowCardinalityKeyValue("outcome", request.outcome().tag).stop();
    }
  }

  private record Pending(Request request, RequestQueue queue, Observation observation) {}
}
