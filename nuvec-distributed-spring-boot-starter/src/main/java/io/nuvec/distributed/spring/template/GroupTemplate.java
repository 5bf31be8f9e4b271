package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.spring.template.Invocation.Results;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * The starter's {@link GroupOperations} bean. It is safe for any number of threads. It uses links
 * of its own, so it neither disturbs nor fails the application's calls on the {@code Group} bean.
 */
public final class GroupTemplate implements GroupOperations {
  private static final Duration MAX_TIMEOUT = Duration.ofDays(36_525);

  private final Dispatcher dispatcher;
  private final Payloads payloads;
  private final Duration timeout;

  GroupTemplate(Dispatcher dispatcher, Payloads payloads, Duration timeout) {
    this.dispatcher = dispatcher;
    this.payloads = payloads;
    this.timeout = timeout;
  }

  @Override
  public void invoke(String listener, @Nullable Object request) {
    run(listener, request, Results.NONE);
  }

  @Override
  public <T> @Nullable T invoke(String listener, @Nullable Object request, Class<T> resultType) {
    return read(run(listener, request, Results.OWN).get(0), resultType, listener);
  }

  @Override
  public <T> @Nullable T invoke(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return read(run(listener, request, Results.OWN).get(0), resultType.getType(), listener);
  }

  @Override
  public <T> List<@Nullable T> invokeAll(
      String listener, @Nullable Object request, Class<T> resultType) {
    return gather(listener, request, resultType);
  }

  @Override
  public <T> List<@Nullable T> invokeAll(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return gather(listener, request, resultType.getType());
  }

  @Override
  public GroupTemplate withTimeout(Duration timeout) {
    if (timeout.isNegative() || timeout.isZero() || timeout.compareTo(MAX_TIMEOUT) > 0) {
      throw new IllegalArgumentException(
          "the timeout is " + timeout + ". It must be positive and at most 100 years.");
    }
    return new GroupTemplate(dispatcher, payloads, timeout);
  }

  private <T> List<@Nullable T> gather(String listener, @Nullable Object request, Type type) {
    List<@Nullable T> results = new ArrayList<>();
    for (byte[] result : run(listener, request, Results.ALL)) {
      results.add(read(result, type, listener));
    }
    return Collections.unmodifiableList(results);
  }

  private List<byte[]> run(String listener, @Nullable Object request, Results results) {
    Listeners.checkName(listener);
    byte[] payload = payloads.writeLimited(request, "request");
    return dispatcher.submit(new Request(listener, payload, results, timeout));
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private <T> @Nullable T read(byte[] result, Type type, String listener) {
    try {
      return (T) payloads.read(result, type, "result");
    } catch (IllegalArgumentException e) {
      throw new DistributedException(
          "listener '" + listener + "' ran on every rank, but " + e.getMessage(), e);
    }
  }
}
