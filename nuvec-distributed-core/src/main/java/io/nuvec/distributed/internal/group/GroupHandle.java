package io.nuvec.distributed.internal.group;

import static io.nuvec.distributed.internal.engine.Operation.Trait.ON_MLX_WIRE;
import static io.nuvec.distributed.internal.engine.Operation.Trait.WITH_LAYOUT;
import static io.nuvec.distributed.internal.engine.Operation.define;

import io.nuvec.distributed.Combiner;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupStatus;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.collective.AllCombine;
import io.nuvec.distributed.internal.collective.AllGather;
import io.nuvec.distributed.internal.collective.AllReduce;
import io.nuvec.distributed.internal.collective.AllToAll;
import io.nuvec.distributed.internal.collective.Arguments;
import io.nuvec.distributed.internal.collective.Barrier;
import io.nuvec.distributed.internal.collective.Broadcast;
import io.nuvec.distributed.internal.collective.FusedSum;
import io.nuvec.distributed.internal.collective.GatherScatter;
import io.nuvec.distributed.internal.collective.PointToPoint;
import io.nuvec.distributed.internal.collective.Reduce;
import io.nuvec.distributed.internal.collective.RequireSame;
import io.nuvec.distributed.internal.collective.Scan;
import io.nuvec.distributed.internal.collective.Split;
import io.nuvec.distributed.internal.collective.SumScatter;
import io.nuvec.distributed.internal.collective.WeightedAverage;
import io.nuvec.distributed.internal.engine.Operation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The library's one {@link Group}. Each call enters a communicator, runs its algorithm, and leaves.
 * The source decides which communicator that is. The methods share no lambda, as capturing the
 * arguments would allocate.
 */
public final class GroupHandle implements Group {
  private static final String LIST = "{count} elements in all, layout {digest}";

  private static final Operation ALL_REDUCE =
      define(0, "allReduce", "all{Op}({data})", ON_MLX_WIRE);
  private static final Operation ALL_SUM_FUSED =
      define(1, "allSumFused", "allSumFused(" + LIST + "{as})", ON_MLX_WIRE, WITH_LAYOUT);
  private static final Operation ALL_AVERAGE_FUSED =
      define(2, "allAverageFused", "allAverageFused(" + LIST + "{as})", ON_MLX_WIRE, WITH_LAYOUT);
  private static final Operation ALL_GATHER =
      define(3, "allGather", "allGather({data})", ON_MLX_WIRE);
  private static final Operation ALL_GATHER_BYTES = define(4, "allGatherBytes", "allGatherBytes()");
  private static final Operation SUM_SCATTER =
      define(5, "sumScatter", "sumScatter({data})", ON_MLX_WIRE);
  private static final Operation BROADCAST =
      define(6, "broadcast", "broadcast({data}, root {root})", ON_MLX_WIRE);
  private static final Operation BARRIER = define(7, "barrier", "barrier()", ON_MLX_WIRE);
  public static final Operation SPLIT = define(11, "split", "split()");
  private static final Operation REDUCE = define(12, "reduce", "reduce({data}, {OP}, root {root})");
  private static final Operation GATHER =
      define(13, "gather", "gather({data} a rank, root {root})");
  private static final Operation SCATTER =
      define(14, "scatter", "scatter({data} a rank, root {root})");
  private static final Operation ALL_GATHER_WITH_COUNTS =
      define(15, "allGather with counts", "allGather({data} in all, counts {digest})", WITH_LAYOUT);
  private static final Operation ALL_TO_ALL = define(16, "allToAll", "allToAll({data})");
  private static final Operation ALL_TO_ALL_WITH_COUNTS =
      define(17, "allToAll with counts", "allToAll({type}, with counts)");
  private static final Operation ALL_COMBINE = define(18, "allCombine", "allCombine({data})");
  private static final Operation ALL_AVERAGE_WEIGHTED =
      define(19, "allAverageWeighted", "allAverageWeighted(" + LIST + ")", WITH_LAYOUT);
  private static final Operation REQUIRE_SAME =
      define(20, "requireSame", "requireSame(" + LIST + ")", WITH_LAYOUT);
  private static final Operation SCAN = define(21, "scan", "scan({data}, {OP})");
  private static final Operation EXCLUSIVE_SCAN =
      define(22, "exclusiveScan", "exclusiveScan({data}, {OP})");
  private static final Operation SUM_SCATTER_WITH_COUNTS =
      define(
          23, "sumScatter with counts", "sumScatter({data} in all, counts {digest})", WITH_LAYOUT);
  private static final Operation BROADCAST_BYTES =
      define(24, "broadcastBytes", "broadcastBytes(root {root})");

  private final HandleSource source;
  private final boolean borrowed;

  /** The handle of the source's owner, who closes it. */
  public GroupHandle(HandleSource source) {
    this(source, /* borrowed= */ false);
  }

  private GroupHandle(HandleSource source, boolean borrowed) {
    this.source = source;
    this.borrowed = borrowed;
  }

  /** What {@link #current} gives out: it neither closes its source nor moves on from it. */
  public static GroupHandle borrowing(HandleSource source) {
    return new GroupHandle(source, /* borrowed= */ true);
  }

  /** Every operation of this release. */
  public static List<Operation> operations() {
    return Operation.defined();
  }

  public HandleSource source() {
    return source;
  }

  @Override
  public void allReduce(TypedBuffer data, ReduceOp op) {
    Calls call = source.enter(ALL_REDUCE);
    try {
      AllReduce.inPlace(call, data, op);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void allReduce(TypedBuffer in, TypedBuffer out, ReduceOp op) {
    Calls call = source.enter(ALL_REDUCE);
    try {
      AllReduce.into(call, in, out, op);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void allSum(float[] data) {
    sumArray(data, DType.FLOAT32);
  }

  @Override
  public void allSum(double[] data) {
    sumArray(data, DType.FLOAT64);
  }

  @Override
  public void allSum(int[] data) {
    sumArray(data, DType.INT32);
  }

  @Override
  public void allSum(long[] data) {
    sumArray(data, DType.INT64);
  }

  @Override
  public void allSumFused(List<TypedBuffer> buffers) {
    Calls call = source.enter(ALL_SUM_FUSED);
    try {
      FusedSum.run(call, buffers, /* average= */ false);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void allSumFused(List<TypedBuffer> buffers, DType wireType) {
    Calls call = source.enter(ALL_SUM_FUSED);
    try {
      FusedSum.withWireType(call, buffers, wireType, /* average= */ false);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void allAverageFused(List<TypedBuffer> buffers) {
    Calls call = source.enter(ALL_AVERAGE_FUSED);
    try {
      FusedSum.run(call, buffers, /* average= */ true);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void allAverageFused(List<TypedBuffer> buffers, DType wireType) {
    Calls call = source.enter(ALL_AVERAGE_FUSED);
    try {
      FusedSum.withWireType(call, buffers, wireType, /* average= */ true);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public double allAverageWeighted(List<TypedBuffer> buffers, double weight) {
    Calls call = source.enter(ALL_AVERAGE_WEIGHTED);
    try {
      return WeightedAverage.run(call, buffers, weight);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void allCombine(TypedBuffer data, Combiner combiner) {
    Calls call = source.enter(ALL_COMBINE);
    try {
      AllCombine.run(call, data, combiner);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void requireSame(List<TypedBuffer> buffers) {
    Calls call = source.enter(REQUIRE_SAME);
    try {
      RequireSame.run(call, buffers);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void reduce(TypedBuffer in, @Nullable TypedBuffer out, ReduceOp op, int root) {
    Calls call = source.enter(REDUCE);
    try {
      Reduce.run(call, in, out, op, root);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void gather(TypedBuffer in, @Nullable TypedBuffer out, int root) {
    Calls call = source.enter(GATHER);
    try {
      GatherScatter.gather(call, in, out, root);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void scatter(@Nullable TypedBuffer in, TypedBuffer out, int root) {
    Calls call = source.enter(SCATTER);
    try {
      GatherScatter.scatter(call, in, out, root);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void allToAll(TypedBuffer in, TypedBuffer out) {
    Calls call = source.enter(ALL_TO_ALL);
    try {
      AllToAll.run(call, in, out);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void allToAll(TypedBuffer in, long[] sendCounts, TypedBuffer out, long[] receiveCounts) {
    Calls call = source.enter(ALL_TO_ALL_WITH_COUNTS);
    try {
      AllToAll.withCounts(call, in, sendCounts, out, receiveCounts);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void allGather(TypedBuffer in, TypedBuffer out) {
    Calls call = source.enter(ALL_GATHER);
    try {
      AllGather.run(call, in, out);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void allGather(TypedBuffer in, TypedBuffer out, long[] counts) {
    Calls call = source.enter(ALL_GATHER_WITH_COUNTS);
    try {
      AllGather.withCounts(call, in, out, counts);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public List<byte[]> allGatherBytes(byte[] bytes) {
    Calls call = source.enter(ALL_GATHER_BYTES);
    try {
      return AllGather.ofBytes(call, bytes);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void sumScatter(TypedBuffer in, TypedBuffer out) {
    Calls call = source.enter(SUM_SCATTER);
    try {
      SumScatter.run(call, in, out);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void sumScatter(TypedBuffer in, TypedBuffer out, long[] counts) {
    Calls call = source.enter(SUM_SCATTER_WITH_COUNTS);
    try {
      SumScatter.withCounts(call, in, out, counts);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void scan(TypedBuffer data, ReduceOp op) {
    Calls call = source.enter(SCAN);
    try {
      Scan.run(call, data, op, /* exclusive= */ false);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void exclusiveScan(TypedBuffer data, ReduceOp op) {
    Calls call = source.enter(EXCLUSIVE_SCAN);
    try {
      Scan.run(call, data, op, /* exclusive= */ true);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void broadcast(TypedBuffer data, int root) {
    Calls call = source.enter(BROADCAST);
    try {
      Broadcast.run(call, data, root);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public byte[] broadcastBytes(byte @Nullable [] bytes, int root) {
    Calls call = source.enter(BROADCAST_BYTES);
    try {
      return Broadcast.ofBytes(call, bytes, root);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void barrier() {
    Calls call = source.enter(BARRIER);
    try {
      Barrier.run(call);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void send(TypedBuffer data, int to) {
    Calls call = source.enter(Operation.SEND);
    try {
      PointToPoint.send(call, data, to);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void recv(TypedBuffer data, int from) {
    Calls call = source.enter(Operation.RECV);
    try {
      PointToPoint.recv(call, data, from);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public void sendRecv(TypedBuffer sent, int to, TypedBuffer received, int from) {
    Calls call = source.enter(Operation.SEND_RECV);
    try {
      PointToPoint.sendRecv(call, sent, to, received, from);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public Group split(int color, int key) {
    Calls call = source.enter(SPLIT);
    try {
      return Split.run(call, call.communicator().children(), color, key);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  @Override
  public CompletableFuture<Void> submit(Consumer<Group> calls) {
    return source.submit(Arguments.present(calls, "calls"));
  }

  @Override
  public void abort(Throwable cause) {
    source.abort(Arguments.present(cause, "cause"));
  }

  @Override
  public int rank() {
    return source.rank();
  }

  @Override
  public int size() {
    return source.size();
  }

  @Override
  public List<Member> members() {
    return source.members();
  }

  @Override
  public long generation() {
    return source.generation();
  }

  @Override
  public Group current(Duration wait) {
    return borrowed ? itselfUnless(health().cause().orElse(null), wait) : source.current(wait);
  }

  /**
   * {@link #current} where no generation can follow. A caller that would wait for one is in a loop
   * that could never end, so it gets an exception that such a loop does not retry.
   */
  public Group itselfUnless(@Nullable DistributedException failure, Duration wait) {
    if (failure == null) {
      return this;
    } else if (wait.isZero() || failure instanceof GroupClosedException) {
      throw failure;
    }
    throw new IllegalStateException(
        "this group has failed, and cannot form again: "
            + failure.getMessage()
            + ". Let the failure reach the code that made the group, or call current(wait) on the Group bean or on a group of several ranks from init() or connect().",
        failure);
  }

  @Override
  public GroupHealth health() {
    return source.health();
  }

  @Override
  public GroupStatus status() {
    return source.status();
  }

  @Override
  public void close() {
    if (!borrowed) {
      source.close();
    }
  }

  @Override
  public String toString() {
    return source.toString();
  }

  private void sumArray(Object data, DType type) {
    Calls call = source.enter(ALL_REDUCE);
    try {
      AllReduce.sumArray(call, data, type);
    } catch (Throwable e) {
      throw call.failed(e);
    } finally {
      leave(call);
    }
  }

  private void leave(Calls call) {
    source.left(call.communicator(), call.leave());
  }
}
