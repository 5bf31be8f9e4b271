package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.engine.Scaler;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.List;

/**
 * An {@link AllGather} of the weights, and then a {@link FusedSum} of each rank's buffers times its
 * share of the total. Scaling first keeps every partial sum within the range of the elements.
 */
public final class WeightedAverage implements FusedSum.BucketSum {
  /** So that the weights of any number of ranks have a finite sum. */
  private static final double GREATEST_WEIGHT = 1e300;

  private final Scaler scaler = new Scaler();
  private final double[] shares;
  private final Memory mine;
  private final Parts all;

  private WeightedAverage(Collectives group) {
    shares = new double[group.size];
    all = new Parts(group.size).even(new ArrayMemory(shares), Double.BYTES);
    mine = all.memory(group.rank).slice(all.offset(group.rank), Double.BYTES);
  }

  /** Returns the sum of the weights. */
  public static double run(CallScope call, List<TypedBuffer> buffers, double weight) {
    Collectives group = call.group();
    List<TypedBuffer> list = Arguments.indexable(buffers);
    if (!(weight >= 0 && weight <= GREATEST_WEIGHT)) {
      throw new IllegalArgumentException(
          "weight is " + weight + ", but must be from 0 to " + GREATEST_WEIGHT);
    }
    FusedSum fused = FusedSum.of(group);
    fused.begin(call, list, Call.MIXED_TYPES, /* average= */ true);
    WeightedAverage average = group.kept(WeightedAverage.class, WeightedAverage::new);
    double total = average.gatherShares(group, weight);
    fused.schedule(list, average);
    return total;
  }

  @Override
  public void apply(Collectives group, Memory data, long bytes, DType type) {
    if (HalfSum.isHalf(type)) {
      HalfSum.weighted(group, shares).allReduce(data, data, bytes, type);
    } else {
      scaler.multiply(type, data, bytes, shares[group.rank]);
      group.allReduce(data, data, bytes, type, ReduceOp.SUM);
    }
  }

  private double gatherShares(Collectives group, double weight) {
    shares[group.rank] = weight;
    group.allGather(mine, all, Double.BYTES);
    double total = 0;
    for (double theirs : shares) {
      total += theirs;
    }
    for (int rank = 0; rank < shares.length; rank++) {
      shares[rank] = shares[rank] == 0 ? 0 : shares[rank] / total;
    }
    return total;
  }
}
