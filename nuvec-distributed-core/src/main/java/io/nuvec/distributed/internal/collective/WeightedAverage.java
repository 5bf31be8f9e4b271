package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.List;

/**
 * A sum of the weights, and then a {@link FusedSum} of each rank's buffers times its share of the
 * total. Scaling first keeps every partial sum within the range of the elements.
 *
 * <p>Float16 has so little range that a rank's share of a small gradient would round to zero. So
 * its shares are up to N times too large, as in a plain average, and the sum is scaled down.
 */
final class WeightedAverage extends FusedSum {
  /** So that the weights of any number of ranks have a finite sum. */
  private static final double GREATEST_WEIGHT = 1e300;

  /** The total outlives the call, so it cannot stay in the descriptor, which the gate guards. */
  private static final ThreadLocal<double[]> TOTAL = ThreadLocal.withInitial(() -> new double[1]);

  private final Memory weights = Memory.allocate(Double.BYTES);
  private final Scaler scaler = new Scaler();
  private double weight;

  WeightedAverage(Collectives group) {
    super(Operation.ALL_AVERAGE_WEIGHTED, group);
  }

  /** The sum of the weights in this thread's last call. */
  static double lastTotal() {
    return TOTAL.get()[0];
  }

  FusedSum with(List<TypedBuffer> buffers, double weight) {
    this.weight = weight;
    return with(buffers);
  }

  @Override
  void checkOptions() {
    if (!(weight >= 0 && weight <= GREATEST_WEIGHT)) {
      throw new IllegalArgumentException(
          "weight is " + weight + ", but must be from 0 to " + GREATEST_WEIGHT);
    }
  }

  @Override
  protected void schedule(List<TypedBuffer> buffers) {
    weights.setBits(0, Double.BYTES, Double.doubleToRawLongBits(weight));
    group.allReduce().schedule(weights, weights, Double.BYTES, DType.FLOAT64, ReduceOp.SUM);
    double total = Double.longBitsToDouble(weights.getBits(0, Double.BYTES));
    double share = weight == 0 ? 0 : weight / total;
    for (int i = 0; i < buffers.size(); i++) {
      scaler.multiply(buffers.get(i), share * excessOf(buffers.get(i)));
    }
    super.schedule(buffers);
    for (int i = 0; i < buffers.size(); i++) {
      scaler.multiply(buffers.get(i), 1.0 / excessOf(buffers.get(i)));
    }
    TOTAL.get()[0] = total;
  }

  /** A power of two, which rounds nothing. */
  private int excessOf(TypedBuffer buffer) {
    return buffer.dtype() == DType.FLOAT16 ? Integer.highestOneBit(size) : 1;
  }
}
