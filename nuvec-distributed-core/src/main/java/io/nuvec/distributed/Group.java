package io.nuvec.distributed;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * This process's place among {@link #size} ranks that exchange data.
 *
 * <p>Every rank must make the same collective calls in the same order, so one thread at a time may
 * be in a call: a second gets an {@link IllegalStateException}. Calls block, and an interrupt in
 * one fails the group. {@link #rank}, {@link #size}, {@link #generation}, {@link #health}, {@link
 * #status} and {@link #close} are safe from any thread, and so are {@link #submit} and {@link
 * #abort}.
 *
 * <p>A bad argument is an {@link IllegalArgumentException}, thrown before any byte moves, and
 * leaves the group usable. Any other exception fails the group and leaves the call's output
 * undefined, and later calls on this generation throw a {@link DistributedException}. So does the
 * call itself, unless the fault is in this rank's own code, such as its combiner: that exception is
 * thrown as it is. No call is ever retried.
 *
 * <p>Every rank gets the same bits from a reduction, and the same on every run with the same
 * settings, wire, topology and placement of ranks on hosts. In a group of one, collectives are
 * identities.
 *
 * <p>On the {@code mlx} wire these throw an {@link UnsupportedOperationException} before any byte
 * moves: {@link #split}, {@link #reduce}, {@link #gather}, {@link #scatter}, {@code allToAll},
 * {@code allGather} and {@code sumScatter} with counts, {@link #allGatherBytes}, {@link
 * #broadcastBytes}, {@link #scan}, {@link #exclusiveScan}, {@link #allCombine}, {@link
 * #allAverageWeighted} and {@link #requireSame}.
 */
public interface Group extends AutoCloseable {
  /** This process's rank, from 0. Answers while the group is down too. */
  int rank();

  /** The number of ranks. Answers while the group is down too. */
  int size();

  /**
   * Who holds each rank, in rank order. Safe from any thread, and answers while the group is down
   * too, with the last generation's members.
   */
  default List<Member> members() {
    return IntStream.range(0, size())
        .mapToObj(rank -> Member.of(Integer.toString(rank), null))
        .toList();
  }

  /** Counts the times this group has formed: 1 for the first, and 0 until then. */
  long generation();

  /**
   * A handle on the current generation, once it is up. It stays failed for good once it fails, so
   * work of several calls cannot straddle a restart. Closing it does nothing.
   *
   * <p>A group from {@code init} or {@code connect} that has failed forms again when this is
   * called, once every rank asks for it. Its own calls keep failing, and closing it closes the new
   * generation too.
   *
   * @throws GroupUnavailableException if no generation is up within {@code wait}
   * @throws GroupClosedException if the group was closed
   * @throws IllegalStateException if it has failed and cannot form again, as a sub-group or a
   *     handle cannot. With a {@code wait} of zero, the failure itself is thrown.
   */
  Group current(Duration wait);

  /** Combines every rank's elements, in place. */
  void allReduce(TypedBuffer data, ReduceOp op);

  /**
   * Combines every rank's {@code in} into {@code out}, which has the same type and count. {@code
   * in} survives any failure, unless it is {@code out}; they may not overlap otherwise.
   */
  void allReduce(TypedBuffer in, TypedBuffer out, ReduceOp op);

  /** Sums over all ranks, in place. */
  default void allSum(float[] data) {
    allSum(TypedBuffer.of(data));
  }

  /** Sums over all ranks, in place. */
  default void allSum(double[] data) {
    allSum(TypedBuffer.of(data));
  }

  /** Sums over all ranks, in place. */
  default void allSum(int[] data) {
    allSum(TypedBuffer.of(data));
  }

  /** Sums over all ranks, in place. */
  default void allSum(long[] data) {
    allSum(TypedBuffer.of(data));
  }

  /** Sums over all ranks, in place. */
  default void allSum(TypedBuffer data) {
    allReduce(data, ReduceOp.SUM);
  }

  /** Keeps each element's greatest value over all ranks, in place. */
  default void allMax(TypedBuffer data) {
    allReduce(data, ReduceOp.MAX);
  }

  /** Keeps each element's least value over all ranks, in place. */
  default void allMin(TypedBuffer data) {
    allReduce(data, ReduceOp.MIN);
  }

  /**
   * Sums each of the buffers over all ranks, in place. They may differ in type and count, and must
   * not overlap. Small ones travel together in buckets, which is much quicker than a call each. On
   * the {@code mlx} wire it is one sum a buffer, which a Python rank can match.
   */
  default void allSumFused(List<TypedBuffer> buffers) {
    buffers.forEach(this::allSum);
  }

  /**
   * As {@link #allSumFused(List)} for float32 buffers, which travel in half the bytes. Each
   * addition is in float32, and each element and partial sum is rounded to bfloat16 to travel. On N
   * ranks the error is at most about N / 256 times the sum of the elements' magnitudes. Every rank
   * gets the same bits, and a group of one rounds nothing.
   *
   * @param wireType must be {@link DType#BFLOAT16}
   * @throws UnsupportedOperationException on the {@code mlx} wire, before any byte moves
   */
  void allSumFused(List<TypedBuffer> buffers, DType wireType);

  /**
   * As {@link #allSumFused(List)}, then divides by {@link #size}. The types must be floating-point.
   */
  void allAverageFused(List<TypedBuffer> buffers);

  /** As {@link #allSumFused(List, DType)}, then divides by {@link #size} in float32. */
  void allAverageFused(List<TypedBuffer> buffers, DType wireType);

  /**
   * Averages each of the buffers over all ranks, in place, with this rank's counted {@code weight}
   * times. With its number of samples as the weight, the result is the mean over all samples. The
   * buffers are as for {@link #allAverageFused(List)}.
   *
   * @param weight finite and not negative. At 0 this rank's values are ignored, even NaNs.
   * @return the sum of the weights. If that is 0, the buffers hold zeros.
   */
  double allAverageWeighted(List<TypedBuffer> buffers, double weight);

  /**
   * Combines every rank's {@code data} with an operation of the caller's, in rank order and in
   * place. Every rank gets the same bits. The operation runs on some ranks only, and not at all for
   * one rank or no elements. If it throws, the group fails. It takes scratch as large as the data.
   */
  void allCombine(TypedBuffer data, Combiner combiner);

  /**
   * Checks that each of the buffers has the same bits on all ranks. Only digests travel.
   *
   * @throws IllegalStateException on all ranks, naming the first buffer that differs and the ranks
   *     that differ from most. The group stays usable, so that a broadcast can mend it.
   */
  void requireSame(List<TypedBuffer> buffers);

  /**
   * Combines every rank's {@code in} into the root's {@code out}, which has the same type and count
   * and may be {@code in} itself. On other ranks {@code out} is not used, and may be null.
   */
  void reduce(TypedBuffer in, @Nullable TypedBuffer out, ReduceOp op, int root);

  /**
   * As {@link #allGather(TypedBuffer, TypedBuffer)}, for the root alone. On other ranks {@code out}
   * is not used, and may be null.
   */
  void gather(TypedBuffer in, @Nullable TypedBuffer out, int root);

  /**
   * Leaves part {@link #rank} of the root's {@code in} in {@code out}. The root's {@code in} has
   * the same type and {@link #size} times the count, and its {@code out} may be its own part of
   * that. On other ranks {@code in} is not used, and may be null.
   */
  void scatter(@Nullable TypedBuffer in, TypedBuffer out, int root);

  /**
   * Cuts {@code in} into {@link #size} equal parts and sends part r to rank r. {@code out} gets the
   * parts from all ranks, in rank order. It has the same type and count, and may not overlap {@code
   * in}.
   */
  void allToAll(TypedBuffer in, TypedBuffer out);

  /**
   * As {@link #allToAll(TypedBuffer, TypedBuffer)} with parts of any lengths, also none. Each pair
   * of ranks first compares its counts, and a difference is a {@link CallMismatchException}.
   *
   * @param sendCounts the elements for each rank, which add up to those of {@code in}
   * @param receiveCounts the elements from each rank, which add up to those of {@code out}
   */
  void allToAll(TypedBuffer in, long[] sendCounts, TypedBuffer out, long[] receiveCounts);

  /**
   * As {@link #allGather(TypedBuffer, TypedBuffer)} with parts of any lengths, also none.
   *
   * @param counts the elements of each rank's {@code in}, which add up to those of {@code out}. All
   *     ranks must give the same.
   */
  void allGather(TypedBuffer in, TypedBuffer out, long[] counts);

  /**
   * Lays every rank's {@code in} side by side in {@code out}, in rank order. {@code out} has the
   * same type and {@link #size} times the count. {@code in} may be this rank's own part of {@code
   * out}.
   */
  void allGather(TypedBuffer in, TypedBuffer out);

  /** Every rank's bytes, in rank order. Their lengths may differ. */
  List<byte[]> allGatherBytes(byte[] bytes);

  /**
   * Sums every rank's {@code in}, and leaves part {@link #rank} of the sum in {@code out}. {@code
   * in} has the same type and {@link #size} times the count. {@code out} may be this rank's own
   * part of {@code in}, of which nothing else changes.
   */
  void sumScatter(TypedBuffer in, TypedBuffer out);

  /**
   * As {@link #sumScatter(TypedBuffer, TypedBuffer)} with parts of any lengths, also none.
   *
   * @param counts the elements of each rank's {@code out}, which add up to those of {@code in}. All
   *     ranks must give the same.
   */
  void sumScatter(TypedBuffer in, TypedBuffer out, long[] counts);

  /** Combines the elements of ranks 0 to this one, in that order and in place. */
  void scan(TypedBuffer data, ReduceOp op);

  /**
   * As {@link #scan}, without this rank's own elements. Rank 0 gets the operation's identity: zero
   * for a sum, the type's least value for a maximum, and its greatest for a minimum. For a
   * floating-point type, those are the infinities.
   */
  void exclusiveScan(TypedBuffer data, ReduceOp op);

  /** Copies the root's {@code data} over every other rank's. */
  void broadcast(TypedBuffer data, int root);

  /**
   * The root's bytes, whose length the other ranks need not know. The root gets its own array back.
   * On other ranks {@code bytes} is not used, and may be null.
   */
  byte[] broadcastBytes(byte @Nullable [] bytes, int root);

  /** Returns once every rank has called it. */
  void barrier();

  /**
   * Sends to a rank that calls {@link #recv} with the same type and count. It may block until then.
   *
   * @throws IllegalArgumentException if {@code to} is this rank, or there is no link to it. Only
   *     the two neighbours are sure to have one.
   */
  void send(TypedBuffer data, int to);

  /** Receives what a rank passes to {@link #send}, under the same rules. */
  void recv(TypedBuffer data, int from);

  /**
   * A {@link #send} and a {@link #recv} at once, so that ranks can swap or shift data without
   * waiting on each other. The two buffers may not overlap.
   */
  void sendRecv(TypedBuffer sent, int to, TypedBuffer received, int from);

  /**
   * Divides the ranks into sub-groups, and returns this rank's: the ranks that gave its {@code
   * color}, ordered by {@code key} and then by rank. It is a collective.
   *
   * <p>A sub-group has links of its own, so its calls may run beside this group's on another
   * thread. Closing it or a failure within it leaves this group up. It ends with this generation,
   * and should be closed before. If any color cannot be linked, all ranks throw and this group
   * stays up.
   *
   * <p>Its links use only each rank's first address, unless it has all ranks in their order. It
   * survives the goodbye of a rank outside it, unless the whole group then forms again, but can no
   * longer be split. If such a rank fails, the exception has this rank's number and that one's
   * {@code memberId()}.
   *
   * @throws UnsupportedOperationException if the topology is a ring, which has a route only for one
   *     rank, two neighbours, or all ranks in ring order
   * @throws IllegalStateException if a rank has 64 sub-groups open
   * @throws GroupUnavailableException if the links do not come up
   */
  Group split(int color, int key);

  /**
   * Runs the calls on this group's own thread, after all that were submitted before, and returns at
   * once. They are given a handle on the current generation. Leave their buffers alone until the
   * future is done. A blocking call from another thread waits behind them.
   *
   * <p>The future completes on yet another thread, so its callbacks may call the group. An
   * exception from {@code calls}, and cancelling or timing out the future, fail the group, as the
   * ranks are then out of step. A failure and {@link #close} fail what is still queued. A blocking
   * call that waits for {@code call-timeout} behind work that makes no call fails the group.
   *
   * @throws DistributedException if the group has failed already
   * @throws IllegalStateException from within calls submitted to this group
   */
  CompletableFuture<Void> submit(Consumer<Group> calls);

  /**
   * Fails the group, from any thread. Every rank's calls, also those under way, throw a {@link
   * PeerFailedException} that names this rank and quotes the cause. On the {@code mlx} wire the
   * others see only a lost link. It does nothing to a group that has failed or is closed.
   */
  void abort(Throwable cause);

  /** What this rank knows now. It never blocks, and sends nothing. */
  GroupHealth health();

  /**
   * How far every member has come, and whom the others wait for. It is no collective: it never
   * blocks, and sends nothing. What it says of other members has come with their heartbeats.
   */
  GroupStatus status();

  /**
   * Leaves the group. Other ranks still finish the calls that this one has finished. It is
   * idempotent and bounded in time, and a call blocked in another thread throws {@link
   * GroupClosedException}. On a handle from {@link #current} it does nothing.
   */
  @Override
  void close();
}
