package io.nuvec.distributed.spring.template;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * Runs a {@link GroupListener} on every rank. {@link GroupTemplate} implements it; depend on this
 * interface to mock it.
 *
 * <p>Any thread of any rank may invoke at any time. All ranks run the invocations one at a time and
 * in the same order, and none is ever run twice. A call blocks, and returns only if the listener
 * returned on every rank.
 *
 * <p>A {@code byte[]} request or result travels as it is, and any other as JSON.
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
 *   <li>{@link InvocationTimeoutException}: the deadline passed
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
   * A view whose invocations have this long, from the call to the result, in place of {@code
   * nuvec.distributed.template.timeout}. It shares this one's queue.
   *
   * @throws IllegalArgumentException unless the timeout is positive and at most 100 years
   */
  GroupOperations withTimeout(Duration timeout);
}
