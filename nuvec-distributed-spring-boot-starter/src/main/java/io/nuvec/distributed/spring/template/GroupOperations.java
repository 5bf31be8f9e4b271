package io.nuvec.distributed.spring.template;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * Runs a {@link GroupListener} on every rank. {@link GroupTemplate} implements it; depend on this
 * interface to mock it.
 *
 * <p>Any thread of any rank may invoke at any time. All ranks run the invocations one at a time and
 * in the same order, unless the listener has a {@linkplain GroupListener#concurrency concurrency}.
 * None is ever run twice. Except for {@code invokeAllSettled}, a call succeeds only if the listener
 * returned on every rank.
 *
 * <p>An array of primitives or a {@link io.nuvec.distributed.TypedBuffer} travels as bytes, and any
 * other request or result as JSON.
 *
 * <p>The asynchronous methods never block, and report every failure through their future. Its
 * callbacks run on a thread that nothing else waits for. Cancelling it keeps a request that is
 * still queued from starting; one that has started runs on.
 *
 * <p>Every invoking method may throw these, after which the listener has run on no rank:
 *
 * <ul>
 *   <li>{@link io.nuvec.distributed.GroupUnavailableException}: the group is down
 *   <li>{@link InvocationRejectedException}: this rank's queue is full
 *   <li>{@link IllegalArgumentException}: the request is too large, or is not JSON
 *   <li>{@link IllegalStateException}: the caller is a listener
 *   <li>{@link UnsupportedOperationException}: the group uses the {@code mlx} wire
 * </ul>
 *
 * <p>After these it may have run on some or all ranks:
 *
 * <ul>
 *   <li>{@link ListenerFailedException}: it threw on a rank, or is missing there
 *   <li>{@link InvocationTimeoutException}: the deadline passed, or the request was shed as it
 *       could not have met it
 *   <li>{@link io.nuvec.distributed.CallMismatchException}: ranks made different calls in it
 *   <li>{@link io.nuvec.distributed.PeerFailedException}: a rank was lost meanwhile
 *   <li>another {@link io.nuvec.distributed.DistributedException}: this rank shut down, the caller
 *       was interrupted, or a result does not fit the type asked for
 * </ul>
 */
public interface GroupOperations {
  /** Runs the listener on every rank, and ignores what it returns. */
  void invoke(String listener, @Nullable Object request);

  /** Runs the listener on every rank, and gives this rank's result. */
  <T> @Nullable T invoke(String listener, @Nullable Object request, Class<T> resultType);

  /** As {@link #invoke(String, Object, Class)}, for a generic result. */
  <T> @Nullable T invoke(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType);

  /** Runs the listener on every rank, and gives every rank's result, in rank order. */
  <T> List<@Nullable T> invokeAll(String listener, @Nullable Object request, Class<T> resultType);

  /** As {@link #invokeAll(String, Object, Class)}, for generic results. */
  <T> List<@Nullable T> invokeAll(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType);

  /**
   * Runs the listener on every rank, and gives each rank's value or error, in rank order. A rank
   * that is slow or throws does not cost the others' values: this returns once all have answered,
   * or at the deadline. It still throws if the invocation never started, or a rank was lost.
   */
  <T> List<RankResult<T>> invokeAllSettled(
      String listener, @Nullable Object request, Class<T> resultType);

  /** As {@link #invokeAllSettled(String, Object, Class)}, for generic results. */
  <T> List<RankResult<T>> invokeAllSettled(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType);

  /** As {@link #invoke(String, Object)}, without blocking. */
  CompletableFuture<@Nullable Void> invokeAsync(String listener, @Nullable Object request);

  /** As {@link #invoke(String, Object, Class)}, without blocking. */
  <T> CompletableFuture<@Nullable T> invokeAsync(
      String listener, @Nullable Object request, Class<T> resultType);

  /** As {@link #invoke(String, Object, ParameterizedTypeReference)}, without blocking. */
  <T> CompletableFuture<@Nullable T> invokeAsync(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType);

  /** As {@link #invokeAll(String, Object, Class)}, without blocking. */
  <T> CompletableFuture<List<@Nullable T>> invokeAllAsync(
      String listener, @Nullable Object request, Class<T> resultType);

  /** As {@link #invokeAll(String, Object, ParameterizedTypeReference)}, without blocking. */
  <T> CompletableFuture<List<@Nullable T>> invokeAllAsync(
      String listener, @Nullable Object request, ParameterizedTypeReference<T> resultType);

  /**
   * A view whose invocations have this long, from the call to the result, in place of {@code
   * nuvec.distributed.template.timeout}. It shares this one's queue.
   *
   * @throws IllegalArgumentException unless the timeout is positive and at most 100 years
   */
  GroupOperations withTimeout(Duration timeout);
}
