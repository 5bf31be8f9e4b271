package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Call.NOBODY;

import io.nuvec.distributed.Combiner;
import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A group all of whose calls pass through {@link #enter} and {@link #run}. A wrapper implements
 * those two, and so covers every call, present and future. They are two steps so that the arguments
 * can travel in a reused descriptor, which is safe to fill only behind the gate.
 */
public interface FunnelGroup extends Group {
  /**
   * Takes the group's gate, and returns the operation's descriptor. Unless this throws, the caller
   * must fill the descriptor and pass it to {@link #run}.
   */
  CallDescriptor enter(Operation operation);

  /** Performs the call, and leaves the gate however it ends. */
  void run(CallDescriptor call);

  /** Neither this nor {@link #abort} waits at the gate, so a wrapper must pass them on itself. */
  @Override
  CompletableFuture<Void> submit(Consumer<Group> calls);

  @Override
  void abort(Throwable cause);

  @Override
  default Group split(int color, int key) {
    List<Group> formed = new ArrayList<>(1);
    run(((Split) enter(Operation.SPLIT)).with(color, key, formed::add));
    return formed.get(0);
  }

  @Override
  default void allReduce(TypedBuffer data, ReduceOp op) {
    run(((AllReduce) enter(Operation.ALL_REDUCE)).with(data, op));
  }

  @Override
  default void allReduce(TypedBuffer in, TypedBuffer out, ReduceOp op) {
    run(((AllReduce) enter(Operation.ALL_REDUCE)).with(in, out, op));
  }

  @Override
  default void allSum(float[] data) {
    run(((AllReduce) enter(Operation.ALL_REDUCE)).withArray(data, DType.FLOAT32));
  }

  @Override
  default void allSum(double[] data) {
    run(((AllReduce) enter(Operation.ALL_REDUCE)).withArray(data, DType.FLOAT64));
  }

  @Override
  default void allSum(int[] data) {
    run(((AllReduce) enter(Operation.ALL_REDUCE)).withArray(data, DType.INT32));
  }

  @Override
  default void allSum(long[] data) {
    run(((AllReduce) enter(Operation.ALL_REDUCE)).withArray(data, DType.INT64));
  }

  @Override
  default void allSumFused(List<TypedBuffer> buffers) {
    run(((FusedSum) enter(Operation.ALL_SUM_FUSED)).with(buffers));
  }

  @Override
  default void allAverageFused(List<TypedBuffer> buffers) {
    run(((FusedSum) enter(Operation.ALL_AVERAGE_FUSED)).with(buffers));
  }

  @Override
  default void allSumFused(List<TypedBuffer> buffers, DType wireType) {
    run(((FusedSum) enter(Operation.ALL_SUM_FUSED)).with(buffers, wireType));
  }

  @Override
  default void allAverageFused(List<TypedBuffer> buffers, DType wireType) {
    run(((FusedSum) enter(Operation.ALL_AVERAGE_FUSED)).with(buffers, wireType));
  }

  @Override
  default void allGather(TypedBuffer in, TypedBuffer out) {
    run(((AllGather) enter(Operation.ALL_GATHER)).with(in, out));
  }

  @Override
  default List<byte[]> allGatherBytes(byte[] bytes) {
    List<byte[]> all = new ArrayList<>();
    run(((AllGatherBytes) enter(Operation.ALL_GATHER_BYTES)).with(bytes, all));
    return List.copyOf(all);
  }

  @Override
  default void sumScatter(TypedBuffer in, TypedBuffer out) {
    run(((SumScatter) enter(Operation.SUM_SCATTER)).with(in, out));
  }

  @Override
  default void broadcast(TypedBuffer data, int root) {
    run(((Broadcast) enter(Operation.BROADCAST)).with(data, root));
  }

  @Override
  default void reduce(TypedBuffer in, TypedBuffer out, ReduceOp op, int root) {
    run(((Reduce) enter(Operation.REDUCE)).with(in, out, op, root));
  }

  @Override
  default void gather(TypedBuffer in, TypedBuffer out, int root) {
    run(((RootedCall) enter(Operation.GATHER)).with(in, out, root));
  }

  @Override
  default void scatter(TypedBuffer in, TypedBuffer out, int root) {
    run(((RootedCall) enter(Operation.SCATTER)).with(in, out, root));
  }

  @Override
  default void allGather(TypedBuffer in, TypedBuffer out, long[] counts) {
    run(((AllGatherWithCounts) enter(Operation.ALL_GATHER_WITH_COUNTS)).with(in, out, counts));
  }

  @Override
  default void allToAll(TypedBuffer in, TypedBuffer out) {
    run(((AllToAll) enter(Operation.ALL_TO_ALL)).with(in, out));
  }

  @Override
  default void allToAll(TypedBuffer in, long[] sendCounts, TypedBuffer out, long[] receiveCounts) {
    AllToAll call = (AllToAll) enter(Operation.ALL_TO_ALL_WITH_COUNTS);
    run(call.with(in, sendCounts, out, receiveCounts));
  }

  @Override
  default void allCombine(TypedBuffer data, Combiner combiner) {
    run(((AllCombine) enter(Operation.ALL_COMBINE)).with(data, combiner));
  }

  @Override
  default double allAverageWeighted(List<TypedBuffer> buffers, double weight) {
    run(((WeightedAverage) enter(Operation.ALL_AVERAGE_WEIGHTED)).with(buffers, weight));
    return WeightedAverage.lastTotal();
  }

  @Override
  default void requireSame(List<TypedBuffer> buffers) {
    run(((RequireSame) enter(Operation.REQUIRE_SAME)).with(buffers));
  }

  @Override
  default void barrier() {
    run(enter(Operation.BARRIER));
  }

  @Override
  default void send(TypedBuffer data, int to) {
    run(((PointToPoint) enter(Operation.SEND)).with(data, to, data, NOBODY));
  }

  @Override
  default void recv(TypedBuffer data, int from) {
    run(((PointToPoint) enter(Operation.RECV)).with(data, NOBODY, data, from));
  }

  @Override
  default void sendRecv(TypedBuffer sent, int to, TypedBuffer received, int from) {
    run(((PointToPoint) enter(Operation.SEND_RECV)).with(sent, to, received, from));
  }
}
