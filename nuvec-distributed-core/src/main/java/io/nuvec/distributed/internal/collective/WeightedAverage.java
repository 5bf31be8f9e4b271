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
 * A sum of the weights, and then a {@link FusedSum} of each rank's buffers times its share of the
 * total. Scaling first keeps every partial sum within the range of the elements.
 *
 * <p>Float16 has so little range that a rank's share of a small gradient would round to zero. So
 * its shares are up to N times too large, as in a plain average, and the sum is scaled down.
 */
public final class WeightedAverage {
  /** So that the weights of any number of ranks have a finite sum. */
  private static final double GREATEST_WEIGHT = 1e300;

  private WeightedAverage() {}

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
    double total = sumOf(group, weight);
    double share = weight == 0 ? 0 : weight / total;
    Scaler scaler = group.kept(Scaler.class, same -> new Scaler());
    for (int i = 0; i < list.size(); i++) {
      scaler.multiply(list.get(i), share * excessOf(list.get(i), group.size));
    }
    fused.schedule(list, /* average= */ false);
    for (int i = 0; i < list.size(); i++) {
      scaler.multiply(list.get(i), 1.0 / excessOf(list.get(i), group.size));
    }
    return total;
  }

  private static double sumOf(Collectives group, double weight) {
    Memory sum = group.kept(ArrayMemory.class, same -> new ArrayMemory(new double[1]));
    sum.setBits(0, Double.BYTES, Double.doubleToRawLongBits(weight));
    group.allReduce(sum, sum, Double.BYTES, DType.FLOAT64, ReduceOp.SUM);
    return Double.longBitsToDouble(sum.getBits(0, Double.BYTES));
  }

  /** A power of two, which rounds nothing. */
  private static int excessOf(TypedBuffer buffer, int ranks) {
    return buffer.dtype() == DType.FLOAT16 ? Integer.highestOneBit(ranks) : 1;
  }
}
