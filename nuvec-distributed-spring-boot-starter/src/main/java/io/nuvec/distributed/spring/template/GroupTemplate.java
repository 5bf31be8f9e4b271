package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.spring.template.internal.Invoker;
import io.nuvec.distributed.spring.template.internal.Results;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * The starter's {@link GroupOperations} bean. It is safe for any number of threads. It uses links
 * of its own, so it neither disturbs nor fails the application's calls on the {@code Group} bean.
 */
public final class GroupTemplate implements GroupOperations {

  private final Invoker invoker;

  GroupTemplate(Invoker invoker) {
    this.invoker = invoker;
  }

  @Override
  public void invoke(String listener, @Nullable Object request) {
    invoker.invoke(listener, request, Results.NONE, reply -> null);
  }

  @Override
  public <T> @Nullable T invoke(String listener, @Nullable Object request, Class<T> resultType) {
    return invoker.<@Nullable T>invoke(
        listener, request, Results.OWN, reply -> reply.<T>own(resultType));
  }

  @Override
  public <T> @Nullable T invoke(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return invoker.<@Nullable T>invoke(
        listener, request, Results.OWN, reply -> reply.<T>own(resultType.getType()));
  }

  @Override
  public <T> List<@Nullable T> invokeAll(
      String listener, @Nullable Object request, Class<T> resultType) {
    return invoker.invoke(listener, request, Results.ALL, reply -> reply.<T>all(resultType));
  }

  @Override
  public <T> List<@Nullable T> invokeAll(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return invoker.invoke(
        listener, request, Results.ALL, reply -> reply.<T>all(resultType.getType()));
  }

  @Override
  public <T> List<RankResult<T>> invokeAllSettled(
      String listener, @Nullable Object request, Class<T> resultType) {
    return invoker.invoke(
        listener, request, Results.SETTLED, reply -> reply.<T>settled(resultType));
  }

  @Override
  public <T> List<RankResult<T>> invokeAllSettled(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return invoker.invoke(
        listener, request, Results.SETTLED, reply -> reply.<T>settled(resultType.getType()));
  }

  @Override
  public CompletableFuture<@Nullable Void> invokeAsync(String listener, @Nullable Object request) {
    return invoker.<@Nullable Void>invokeAsync(listener, request, Results.NONE, reply -> null);
  }

  @Override
  public <T> CompletableFuture<@Nullable T> invokeAsync(
      String listener, @Nullable Object request, Class<T> resultType) {
    return invoker.<@Nullable T>invokeAsync(
        listener, request, Results.OWN, reply -> reply.<T>own(resultType));
  }

  @Override
  public <T> CompletableFuture<@Nullable T> invokeAsync(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return invoker.<@Nullable T>invokeAsync(
        listener, request, Results.OWN, reply -> reply.<T>own(resultType.getType()));
  }

  @Override
  public <T> CompletableFuture<List<@Nullable T>> invokeAllAsync(
      String listener, @Nullable Object request, Class<T> resultType) {
    return invoker.invokeAsync(listener, request, Results.ALL, reply -> reply.<T>all(resultType));
  }

  @Override
  public <T> CompletableFuture<List<@Nullable T>> invokeAllAsync(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return invoker.invokeAsync(
        listener, request, Results.ALL, reply -> reply.<T>all(resultType.getType()));
  }

  @Override
  public GroupTemplate withTimeout(Duration timeout) {
    return new GroupTemplate(invoker.withTimeout(Invoker.checkTimeout(timeout)));
  }
}
