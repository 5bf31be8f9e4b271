package io.nuvec.distributed.spring.shard;

import static java.util.Objects.requireNonNull;

import io.nuvec.distributed.internal.config.Limits;
import io.nuvec.distributed.spring.shard.internal.Definition;
import io.nuvec.distributed.spring.shard.internal.ShardCalls;
import io.nuvec.distributed.spring.template.internal.Invoker;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * Data that is divided among the members, and that each can load from the application's own
 * storage. Declare it as a bean. The members then share the shards out, and hand them over as they
 * come and go. It is safe for any number of threads.
 *
 * <pre>{@code
 * Shards<Index> vectors = Shards.of(64, shard -> repository.index(shard)).copies(2);
 * }</pre>
 *
 * @param <S> the state of one shard. If it is {@link AutoCloseable}, it is closed when it is
 *     dropped.
 */
public final class Shards<S> {
  private static final int MOST_SHARDS = 16_384;

  /**
   * Reads a shard from the application's storage.
   *
   * @param <S> the state of one shard
   */
  @FunctionalInterface
  public interface Loader<S> {
    /**
     * A new state with every write that was committed before this call. If it throws, it is tried
     * again.
     */
    S load(int shard) throws Exception;
  }

  private final Definition definition;
  private final AtomicReference<@Nullable ShardCalls> calls;
  private final @Nullable Duration timeout;

  private Shards(Definition definition) {
    this(definition, new AtomicReference<>(), null);
  }

  private Shards(
      Definition definition,
      AtomicReference<@Nullable ShardCalls> calls,
      @Nullable Duration timeout) {
    this.definition = definition;
    this.calls = calls;
    this.timeout = timeout;
  }

  /**
   * That many shards, numbered from 0, with two copies of each.
   *
   * @throws IllegalArgumentException unless the count is from 1 to 16,384
   */
  public static <S> Shards<S> of(int count, Loader<? extends S> loader) {
    require(
        count >= 1 && count <= MOST_SHARDS,
        "the count of shards is " + count + ". Give 1 to " + MOST_SHARDS + ".");
    return new Shards<>(
        new Definition(
            count, requireNonNull(loader, "loader")::load, 2, 4, Duration.ofSeconds(20)));
  }

  /** The same, with each shard on that many members, or on all if there are fewer. */
  public Shards<S> copies(int copies) {
    require(copies >= 1, "copies is " + copies + ". Give 1 or more.");
    return new Shards<>(definition.withCopies(Math.min(copies, Limits.RANKS)));
  }

  /** The same, where a member loads that many shards at once, in place of 4. */
  public Shards<S> parallelLoads(int loads) {
    require(loads >= 1, "parallelLoads is " + loads + ". Give 1 or more.");
    return new Shards<>(definition.withParallelLoads(Math.min(loads, count())));
  }

  /**
   * The same, where a member that shuts down waits so long for others to load its shards, in place
   * of 20 s.
   */
  public Shards<S> handOverWithin(Duration limit) {
    require(
        !limit.isNegative() && limit.toDays() == 0,
        "handOverWithin is " + limit + ". Give zero or more, and less than a day.");
    return new Shards<>(definition.withHandOver(limit));
  }

  /**
   * A view of these shards whose calls have this long, retries included.
   *
   * @throws IllegalArgumentException unless the timeout is positive and at most 100 years
   */
  public Shards<S> withTimeout(Duration timeout) {
    return new Shards<>(definition, calls, Invoker.checkTimeout(timeout));
  }

  /** The number of shards. */
  public int count() {
    return definition.count();
  }

  /** The CRC-32 of the key's UTF-8, as an unsigned number, modulo the {@link #count}. */
  public int shardOf(String key) {
    return definition.shardOf(Definition.hash(key));
  }

  /**
   * Runs a {@link ShardListener} on one copy of every shard, and gives the results by shard number.
   * It waits for shards that are loading, and tries again after a change of members.
   *
   * @throws io.nuvec.distributed.spring.template.InvocationTimeoutException naming the shards that
   *     have not answered by the deadline
   * @throws io.nuvec.distributed.spring.template.ListenerFailedException if the listener threw, or
   *     a member cannot take the request
   */
  public <T> List<@Nullable T> invokeEach(
      String listener, @Nullable Object request, Class<T> resultType) {
    return calls().<T>invokeEach(listener, request, resultType, timeout);
  }

  /** As {@link #invokeEach(String, Object, Class)}, for generic results. */
  public <T> List<@Nullable T> invokeEach(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType) {
    return calls().<T>invokeEach(listener, request, resultType.getType(), timeout);
  }

  /**
   * Runs a {@link ShardListener} on every copy of that key's shard. Call it once the write to your
   * storage is committed. When it returns, every later read sees the update. If it throws, the
   * shard is loaded again.
   *
   * @throws IllegalStateException within a transaction, whose writes other members cannot see yet
   */
  public void update(String key, String listener, @Nullable Object request) {
    calls().update(Definition.hash(key), listener, request, timeout);
  }

  Definition definition() {
    return definition;
  }

  void bind(ShardCalls bound) {
    calls.set(bound);
  }

  private ShardCalls calls() {
    ShardCalls bound = calls.get();
    if (bound == null) {
      throw new IllegalStateException(
          "these Shards are not running. Declare them as a bean, leave nuvec.distributed.enabled and nuvec.distributed.template.enabled on, and call them after the application has started.");
    }
    return bound;
  }

  private static void require(boolean valid, String problem) {
    if (!valid) {
      throw new IllegalArgumentException(problem);
    }
  }
}
