package io.nuvec.distributed.spring.template;

import io.micrometer.observation.Observation;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.internal.util.Threads;
import io.nuvec.distributed.spring.template.Invocation.Results;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The caller's side of an invocation: it makes the request, observes it, and delivers its end. */
final class Invoker implements AutoCloseable {
  private static final long IDLE_SECONDS = 10;

  record Arguments(String listener, @Nullable Object request, Results wanted, Duration timeout) {}

  /** Makes what the caller asked for out of the ranks' results. */
  interface Reader<T extends @Nullable Object> extends Function<List<RankResult<Payload>>, T> {}

  private final Dispatcher dispatcher;
  private final Payloads payloads;
  private final Observations observations;

  /** A future's callbacks may block, even on another future, so none waits for a thread. */
  private final ExecutorService completers =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          IDLE_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          task -> Threads.create("nuvec-template-future", task));

  Invoker(Dispatcher dispatcher, Payloads payloads, Observations observations) {
    this.dispatcher = dispatcher;
    this.payloads = payloads;
    this.observations = observations;
  }

  <T extends @Nullable Object> T invoke(Arguments arguments, Reader<T> reader) {
    Pending pending = prepare(arguments);
    pending.submit();
    if (pending.queue != null) {
      pending.queue.await(pending.request);
    }
    return pending.finish(reader);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Withdrawing cannot fail.
  <T extends @Nullable Object> CompletableFuture<T> invokeAsync(
      Arguments arguments, Reader<T> reader) {
    CompletableFuture<T> future = new CompletableFuture<>();
    try {
      Pending pending = prepare(arguments);
      pending.request.onEnd(() -> deliver(() -> complete(future, pending, reader)));
      // The action below comes too late to tell: the user's own callbacks run first, and may block.
      pending.request.giveUpWhen(future::isDone);
      pending.submit();
      if (!pending.request.hasEnded()) {
        future.whenComplete((value, error) -> pending.withdraw());
      }
    } catch (RuntimeException e) {
      future.completeExceptionally(e);
    }
    return future;
  }

  @Override
  public void close() {
    completers.shutdown();
  }

  private Pending prepare(Arguments arguments) {
    String listener = arguments.listener();
    Listeners.checkName(listener);
    ListenerStatistics statistics = dispatcher.admit(listener).statisticsOf(listener);
    TemplateGeneration generation = null;
    DistributedException refusal = null;
    try {
      generation = dispatcher.target();
    } catch (DistributedException e) {
      refusal = e;
    }

    Payload payload = payloads.writeToSend(arguments.request(), "request");
    Map<String, String> headers = new HashMap<>();
    Observation observation = observations.startInvocation(statistics.listener, headers);
    Request request =
        new Request(
            listener, payload, arguments.wanted(), arguments.timeout(), headers, statistics);
    return new Pending(
        request, observation, generation == null ? null : generation.queue(), refusal);
  }

  private void deliver(Runnable completion) {
    try {
      completers.execute(completion);
    } catch (RejectedExecutionException | OutOfMemoryError e) {
      // With no thread to be had, the wrong thread is better than a future that never completes.
      completion.run();
    }
  }

  private static <T extends @Nullable Object> void complete(
      CompletableFuture<T> future, Pending pending, Reader<T> reader) {
    try {
      future.complete(pending.finish(reader));
    } catch (RuntimeException | Error e) {
      future.completeExceptionally(e);
    }
  }

  /** A request with its queue, or else with the reason why it has none. */
  private final class Pending {
    final Request request;
    final @Nullable RequestQueue queue;
    private final Observation observation;
    private final @Nullable DistributedException refusal;

    Pending(
        Request request,
        Observation observation,
        @Nullable RequestQueue queue,
        @Nullable DistributedException refusal) {
      this.request = request;
      this.observation = observation;
      this.queue = queue;
      this.refusal = refusal;
    }

    void submit() {
      if (queue == null) {
        request.fail(Objects.requireNonNull(refusal));
      } else {
        queue.add(request);
        dispatcher.noteDeadline();
      }
    }

    void withdraw() {
      if (queue != null && !request.hasEnded()) {
        queue.withdraw(request);
      }
    }

    <T extends @Nullable Object> T finish(Reader<T> reader) {
      Throwable error = null;
      try {
        return reader.apply(request.results());
      } catch (RuntimeException | Error e) {
        error = e;
        throw e;
      } finally {
        Observations.stop(observation, request.outcome(), error);
      }
    }
  }
}
