package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.spring.template.Invocation.Results;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * The starter's {@link GroupOperations} bean. It is safe for any number of threads. It uses links
 * of its own, so it neither disturbs nor fails the application's calls on the {@code Group} bean.
 */
public final class GroupTemplate implements GroupOperations {
  private static final Duration MAX_TIMEOUT = Duration.ofDays(36_525);

  private final Invoker invoker;
  private final Payloads payloads;
  private final Duration timeout;

  GroupTemplate(Invoker invoker, Payloads payloads, Duration timeout) {
    this.invoker = invoker;
    this.payloads = payloads;
    this.timeout = timeout;
  }

  @Override
  public void invoke(String listener, @Nullable Object request) {
    invoker.invoke(call(listener, request, Results.NONE), results -> null);
  }

  @Override
  public <T> @Nullable T invoke(String listener, @Nullable Object request, Class<T> resultType) {
    return invoker.invoke(call(listener, request, Results.OWN), this.<T>own(listener, resultType));
  }

  @Override
  public <T> @Nullable T invoke(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return invoker.invoke(
        call(listener, request, Results.OWN), this.<T>own(listener, resultType.getType()));
  }

  @Override
  public <T> List<@Nullable T> invokeAll(
      String listener, @Nullable Object request, Class<T> resultType) {
    return invoker.invoke(call(listener, request, Results.ALL), this.<T>all(listener, resultType));
  }

  @Override
  public <T> List<@Nullable T> invokeAll(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return invoker.invoke(
        call(listener, request, Results.ALL), this.<T>all(listener, resultType.getType()));
  }

  @Override
  public <T> List<RankResult<T>> invokeAllSettled(
      String listener, @Nullable Object request, Class<T> resultType) {
    return invoker.invoke(
        call(listener, request, Results.SETTLED), this.<T>settled(listener, resultType));
  }

  @Override
  public <T> List<RankResult<T>> invokeAllSettled(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return invoker.invoke(
        call(listener, request, Results.SETTLED), this.<T>settled(listener, resultType.getType()));
  }

  @Override
  public CompletableFuture<@Nullable Void> invokeAsync(String listener, @Nullable Object request) {
    return invoker.<@Nullable Void>invokeAsync(
        call(listener, request, Results.NONE), results -> null);
  }

  @Override
  public <T> CompletableFuture<@Nullable T> invokeAsync(
      String listener, @Nullable Object request, Class<T> resultType) {
    return invoker.<@Nullable T>invokeAsync(
        call(listener, request, Results.OWN), this.<T>own(listener, resultType));
  }

  @Override
  public <T> CompletableFuture<@Nullable T> invokeAsync(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return invoker.<@Nullable T>invokeAsync(
        call(listener, request, Results.OWN), this.<T>own(listener, resultType.getType()));
  }

  @Override
  public <T> CompletableFuture<List<@Nullable T>> invokeAllAsync(
      String listener, @Nullable Object request, Class<T> resultType) {
    return invoker.invokeAsync(
        call(listener, request, Results.ALL), this.<T>all(listener, resultType));
  }

  @Override
  public <T> CompletableFuture<List<@Nullable T>> invokeAllAsync(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return invoker.invokeAsync(
        call(listener, request, Results.ALL), this.<T>all(listener, resultType.getType()));
  }

  @Override
  public GroupTemplate withTimeout(Duration timeout) {
    if (timeout.isNegative() || timeout.isZero() || timeout.compareTo(MAX_TIMEOUT) > 0) {
      throw new IllegalArgumentException(
          "the timeout is " + timeout + ". It must be positive and at most 100 years.");
    }
    return new GroupTemplate(invoker, payloads, timeout);
  }

  private Invoker.Arguments call(String listener, @Nullable Object request, Results wanted) {
    return new Invoker.Arguments(listener, request, wanted, timeout);
  }

  private <T> Invoker.Reader<@Nullable T> own(String listener, Type type) {
    return results -> this.<T>read(results.get(0), type, listener, "every rank");
  }

  private <T> Invoker.Reader<List<@Nullable T>> all(String listener, Type type) {
    return results -> {
      List<@Nullable T> values = new ArrayList<>();
      results.forEach(result -> values.add(this.<T>read(result, type, listener, "every rank")));
      return Collections.unmodifiableList(values);
    };
  }

  private <T> Invoker.Reader<List<RankResult<T>>> settled(String listener, Type type) {
    return results -> results.stream().map(one -> this.<T>settle(one, type, listener)).toList();
  }

  private <T> RankResult<T> settle(RankResult<Payload> result, Type type, String listener) {
    int rank = result.rank();
    try {
      return RankResult.success(rank, this.<T>read(result, type, listener, "rank " + rank));
    } catch (DistributedException e) {
      return RankResult.failure(rank, e);
    }
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private <T> @Nullable T read(
      RankResult<Payload> result, Type type, String listener, String where) {
    try {
      return (T) payloads.read(Objects.requireNonNull(result.value()), type, "result");
    } catch (IllegalArgumentException e) {
      throw new DistributedException(
          "listener '" + listener + "' ran on " + where + ", but " + e.getMessage(), e);
    }
  }
}
