package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Exchange.AT_ONCE;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.Memory;
import java.lang.ref.SoftReference;
import java.util.Arrays;
import java.util.List;

/**
 * The bytes that MLX's ring expects, exactly. What it has no operation for is a sum that a Python
 * rank can match.
 */
final class MlxSchedules implements Schedules {
  private static final long LEAST_OF_A_LANE = 256 * 1024;
  private static final long LEAST_RUN_OF_A_SEND = 1024;
  private static final int LANE_OF_PADDED_SUMS = 1;

  private final Wiring wiring;
  private final Exchange exchange;
  private final Port[] left;
  private final Port[] right;
  private final RingPasses ring;
  private final Blocks.Even blocks = new Blocks.Even();
  private final Memory padded;
  private final Memory token = Memory.allocate(Integer.BYTES);
  private SoftReference<Memory> wholeSum = new SoftReference<>(null);

  MlxSchedules(Wiring wiring, Exchange exchange) {
    this.wiring = wiring;
    this.exchange = exchange;
    int width = wiring.width();
    Port[] toRight = exchange.portsTo(wiring.right());
    left = Arrays.copyOf(exchange.portsTo(wiring.left()), width);
    right = Arrays.copyOfRange(toRight, toRight.length - width, toRight.length);
    ring = new RingPasses(wiring, exchange, left, right, 2 * width, 2);
    padded = Memory.allocate((long) wiring.size() * Long.BYTES);
  }

  @Override
  public void allReduce(Memory in, Memory out, long bytes, DType type, ReduceOp op) {
    int size = wiring.size();
    int width = type.byteSize();
    long count = bytes / width;
    exchange.reduceWith(type, op);
    if (count >= size) {
      ring.allReduce(
          0, Runs.lanes(bytes / size, LEAST_OF_A_LANE, ring.lanes()), in, out, 0, count, width);
      exchange.finish();
    } else {
      // MLX pads even a sum of no elements.
      padded.clear(0, (long) size * width);
      in.copyTo(0, padded, 0, bytes);
      ring.allReduce(LANE_OF_PADDED_SUMS, 1, padded, padded, 0, size, width);
      exchange.finish();
      padded.copyTo(0, out, 0, bytes);
    }
  }

  @Override
  public void allGather(Memory in, Memory out) {
    long bytes = in.size();
    ring.allGather(Runs.lanes(bytes, LEAST_OF_A_LANE, ring.lanes()), in, blocks.over(out, bytes));
    exchange.finish();
    blocks.release();
  }

  @Override
  public List<byte[]> allGatherBytes(byte[] bytes) {
    throw new AssertionError("the group refuses this call on MLX's wire");
  }

  @Override
  public void sumScatter(Memory in, Memory out, DType type) {
    Memory sum = scratchFor(in);
    allReduce(in, sum, in.size(), type, ReduceOp.SUM);
    sum.copyTo(wiring.rank() * out.size(), out, 0, out.size());
  }

  @Override
  public void broadcast(Memory data, int root) {
    if (wiring.rank() != root) {
      data.clear(0, data.size());
    }
    Memory sum = data.isReadOnly() ? scratchFor(data) : data;
    allReduce(data, sum, data.size(), DType.UINT8, ReduceOp.SUM);
  }

  @Override
  public void barrier() {
    token.clear(0, Integer.BYTES);
    allReduce(token, token, Integer.BYTES, DType.INT32, ReduceOp.SUM);
  }

  /** With two ranks each is both neighbours of the other, and these two tests pair up the sides. */
  @Override
  public void sendRecv(Memory sent, int to, Memory received, int from) {
    if (to != Call.NOBODY) {
      stripe(to == wiring.right() ? right : left, sent, /* sending= */ true);
    }
    if (from != Call.NOBODY) {
      stripe(from == wiring.left() ? left : right, received, /* sending= */ false);
    }
    exchange.finish();
  }

  private void stripe(Port[] ports, Memory data, boolean sending) {
    long bytes = data.size();
    long run = Math.max(LEAST_RUN_OF_A_SEND, Runs.size(bytes, ports.length));
    for (int i = 0; i * run < bytes; i++) {
      if (sending) {
        exchange.send(ports[i], data, i * run, Runs.length(bytes, run, i), AT_ONCE);
      } else {
        exchange.receive(ports[i], data, i * run, Runs.length(bytes, run, i), AT_ONCE);
      }
    }
  }

  /** MLX fixes the order of the bytes, so a sum that the caller has no room for cannot be tiled. */
  private Memory scratchFor(Memory data) {
    Memory scratch = wholeSum.get();
    if (scratch == null || scratch.size() < data.size()) {
      wholeSum.clear();
      scratch = Memory.allocate(data.size());
      wholeSum = new SoftReference<>(scratch);
    }
    return scratch;
  }
}
