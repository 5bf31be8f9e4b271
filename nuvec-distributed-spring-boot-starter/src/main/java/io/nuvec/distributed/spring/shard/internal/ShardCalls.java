package io.nuvec.distributed.spring.shard.internal;

import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.spring.template.InvocationRejectedException;
import io.nuvec.distributed.spring.template.InvocationTimeoutException;
import io.nuvec.distributed.spring.template.ListenerFailedException;
import io.nuvec.distributed.spring.template.internal.Invoker;
import io.nuvec.distributed.spring.template.internal.Payload;
import io.nuvec.distributed.spring.template.internal.Results;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The caller's side of reads and updates. Both are safe to repeat, so they outlast a change of
 * members.
 */
public final class ShardCalls {
  /** Between two attempts, unless the map changes sooner. */
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private static final boolean HAS_TRANSACTIONS =
      ClassUtils.isPresent(
          "org.springframework.transaction.support.TransactionSynchronizationManager",
          ShardCalls.class.getClassLoader());

  private final ShardSet set;
  private final String name;
  private final Invoker invoker;
  private final Set<String> listeners;
  private final AtomicInteger turn = new AtomicInteger();

  /** The invoker's timeout is the default, and the listeners are the template's, by name. */
  ShardCalls(ShardSet set, Invoker invoker, Set<String> listeners) {
    this.set = set;
    this.invoker = invoker;
    this.listeners = listeners;
    name = set.holder.name;
  }

  public <T> List<@Nullable T> invokeEach(
      String listener, @Nullable Object request, Type resultType, @Nullable Duration timeout) {
    String read = ShardListeners.readName(name, listener);
    if (!listeners.contains(read)
        && listeners.contains(ShardListeners.updateName(name, listener))) {
      throw new IllegalArgumentException(
          "the @ShardListener '"
              + listener
              + "' returns nothing, so it is for update, not for invokeEach.");
    }
    int count = set.holder.definition.count();
    Payload[] results = new Payload[count];
    BitSet unanswered = Bits.all(count);
    Supplier<String> unfinished =
        () -> "'%s' has no answer from %s".formatted(read, Bits.describe(unanswered));
    Attempt forMore =
        (view, attempt) -> {
          if (view.map().missing.intersects(unanswered)) {
            return set.whyMissing(view, Bits.both(view.map().missing, unanswered));
          }
          int before = unanswered.cardinality();
          byte[] route =
              ShardMessages.readRoute(count, view.map().route(unanswered, turn.getAndIncrement()));
          for (byte[] ofRank :
              attempt.invoke(
                  read, request, route, Results.ALL, reply -> reply.<byte[]>all(byte[].class))) {
            ShardMessages.forEachResult(
                requireNonNull(ofRank),
                (result, shard) -> {
                  results[shard] = result;
                  unanswered.clear(shard);
                });
          }
          return unanswered.cardinality() < before ? "" : "their copies have moved";
        };
    Limit limit = limitOf(timeout);
    while (!unanswered.isEmpty()) {
      retry(limit, unfinished, forMore);
    }
    return convert(read, results, resultType);
  }

  public void update(
      long hash, String listener, @Nullable Object request, @Nullable Duration timeout) {
    if (HAS_TRANSACTIONS) {
      Transactions.refuseWithin(() -> set.holder.updateFailed(hash));
    }
    String update = ShardListeners.updateName(name, listener);
    try {
      retry(
          limitOf(timeout),
          () ->
              "'%s' has not reached every copy of shard %d"
                  .formatted(update, set.holder.definition.shardOf(hash)),
          (view, attempt) ->
              attempt.invoke(
                  update, request, ShardMessages.updateRoute(hash), Results.NONE, reply -> ""));
    } catch (RuntimeException | Error e) {
      set.holder.updateFailed(hash);
      throw e;
    }
  }

  private interface Attempt {
    /** Says why another is needed, or nothing. */
    String make(ShardSet.View view, Invoker invoker);
  }

  /** The time that one call has for all its attempts. */
  private record Limit(Duration timeout, long startedAt) {
    long nanosLeft() {
      return timeout.toNanos() - (System.nanoTime() - startedAt);
    }
  }

  private Limit limitOf(@Nullable Duration timeout) {
    return new Limit(Objects.requireNonNullElse(timeout, invoker.timeout()), System.nanoTime());
  }

  private void retry(Limit limit, Supplier<String> unfinished, Attempt attempt) {
    String why = "there was no time left";
    boolean mayHaveStarted = false;
    for (long left = limit.nanosLeft(); left > 0; left = limit.nanosLeft()) {
      invoker.dispatcher().checkInvocable(name);
      ShardSet.View view = set.view();
      mayHaveStarted |= view != null;
      try {
        why =
            view == null
                ? "this member has not joined a group yet"
                : attempt.make(view, invoker.withTimeout(Duration.ofNanos(left)));
        if (why.isEmpty()) {
          return;
        }
      } catch (InvocationTimeoutException e) {
        throw new InvocationTimeoutException(unfinished.get() + ": " + e.getMessage(), true);
      } catch (ListenerFailedException | InvocationRejectedException | GroupClosedException e) {
        throw e;
      } catch (DistributedException changeOfMembers) {
        why = String.valueOf(changeOfMembers.getMessage());
      }
      pause(view, limit, unfinished);
    }
    throw new InvocationTimeoutException(
        "%s within %s: %s".formatted(unfinished.get(), Deadline.describe(limit.timeout), why),
        mayHaveStarted);
  }

  private void pause(ShardSet.@Nullable View seen, Limit limit, Supplier<String> unfinished) {
    try {
      set.awaitChange(seen, Math.min(PAUSE_NANOS, limit.nanosLeft()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new DistributedException(unfinished.get() + ", and its caller was interrupted", e);
    }
  }

  @SuppressWarnings("unchecked")
  private <T> List<@Nullable T> convert(String listener, Payload[] results, Type type) {
    List<@Nullable T> values = new ArrayList<>(results.length);
    try {
      for (Payload result : results) {
        values.add((T) invoker.payloads().read(result, type, "result"));
      }
    } catch (IllegalArgumentException e) {
      throw new DistributedException(
          "listener '%s' ran on shard %d, but %s"
              .formatted(listener, values.size(), e.getMessage()),
          e);
    }
    return Collections.unmodifiableList(values);
  }
}
