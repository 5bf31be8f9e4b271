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
  private static final Duration MAX_TIMEOUT = Duration.ofDays(36_525);

  /** Returns a timeout that the application has given, if it is in range. */
  public static Duration checkTimeout(Duration timeout) {
    if (timeout.isNegative() || timeout.isZero() || timeout.compareTo(MAX_TIMEOUT) > 0) {
      throw new IllegalArgumentException(
          "the timeout is " + timeout + ". It must be positive and at most 100 years.");
    }
    return timeout;
  }

  public Invoker withTimeout(Duration other) {
    return new Invoker(dispatcher, payloads, observations, other);
  }

  public <T extends @Nullable Object> T invoke(
      String listener, @Nullable Object value, Results wanted, Function<Reply, T> reader) {
    return invoke(listener, value, Content.NO_ROUTE, wanted, reader);
  }

  public <T extends @Nullable Object> T invoke(
      String listener,
      @Nullable Object value,
      byte[] route,
      Results wanted,
      Function<Reply, T> reader) {
    Pending pending = prepare(listener, value, route, wanted);
    dispatcher.submit(pending.queue, pending.request);
    pending.queue.await(pending.request);
    return finish(pending, reader);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Withdrawing cannot fail.
  public <T extends @Nullable Object> CompletableFuture<T> invokeAsync(
      String listener, @Nullable Object value, Results wanted, Function<Reply, T> reader) {
    CompletableFuture<T> future = new CompletableFuture<>();
    try {
      Pending pending = prepare(listener, value, Content.NO_ROUTE, wanted);
      pending.request.deliverTo(
          future, () -> TemplateThreads.complete(future, () -> finish(pending, reader)));
      dispatcher.submit(pending.queue, pending.request);
      future.whenComplete((result, error) -> pending.queue.withdraw(pending.request));
    } catch (RuntimeException e) {
      future.completeExceptionally(e);
    }
    return future;
  }

  private Pending prepare(String listener, @Nullable Object value, byte[] route, Results wanted) {
    Listeners.checkName(listener);
    RequestQueue queue = dispatcher.queueFor(listener);
    ListenerStatistics statistics = queue.listeners.statisticsOf(listener);
    Payload payload = payloads.writeToSend(value, "request");
    boolean misfits = queue.listeners.misfits(listener, value, payload);
    Map<String, String> headers = new HashMap<>();
    Observation observation = observations.startInvocation(statistics.listener, headers);
    Content content = new Content(listener, wanted, payload, route, misfits, headers);
    Request request =
        new Request(
            content, timeout, statistics, dispatcher.gate.letsThisThreadPass(), dispatcher::holdUp);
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
