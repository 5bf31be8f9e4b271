package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.spring.template.RankResult;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The results of one invocation, which the caller reads as the type that it asked for. */
public record Reply(String listener, List<RankResult<Payload>> results, Payloads payloads) {
  @SuppressWarnings("TypeParameterUnusedInFormals")
  public <T> @Nullable T own(Type type) {
    return this.<T>all(type).get(0);
  }

  public <T> List<@Nullable T> all(Type type) {
    List<@Nullable T> values = new ArrayList<>();
    results.forEach(result -> values.add(this.<T>read(result, type, "every rank").value()));
    return Collections.unmodifiableList(values);
  }

  public <T> List<RankResult<T>> settled(Type type) {
    return results.stream()
        .map(one -> this.<T>read(one, type, "the member of rank " + one.rank()))
        .toList();
  }

  @SuppressWarnings("unchecked")
  private <T> RankResult<T> read(RankResult<Payload> result, Type type, String where) {
    if (!result.isSuccess()) {
      return (RankResult<T>) result;
    }
    try {
      Object value = payloads.read(Objects.requireNonNull(result.value()), type, "result");
      return RankResult.success(result.rank(), (T) value);
    } catch (IllegalArgumentException e) {
      String message = "listener '" + listener + "' ran on " + where + ", but " + e.getMessage();
      return RankResult.failure(result.rank(), new DistributedException(message, e));
    }
  }
}
