package io.nuvec.distributed.internal.mlx;

import static io.nuvec.distributed.internal.engine.Exchange.AT_ONCE;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.collective.Blocks;
import io.nuvec.distributed.internal.collective.Collectives;
import io.nuvec.distributed.internal.collective.RingPasses;
import io.nuvec.distributed.internal.collective.Runs;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.engine.QueuedLink;
import io.nuvec.distributed.internal.memory.Memory;
import java.lang.ref.SoftReference;
import java.util.Arrays;

/**
 * The calls on MLX's wire, with exactly the bytes that its ring expects. What MLX has no operation
 * for is a sum that a Python rank can match, or else is refused.
 */
public final class MlxCollectives extends Collectives {
  private static final long LEAST_OF_A_LANE = 256 * 1024;
  private static final long LEAST_RUN_OF_A_SEND = 1024;
  private static final int LANE_OF_PADDED_SUMS = 1;

  private final QueuedLink[] left;
  private final QueuedLink[] right;
  private final RingPasses ring;
  private final Memory padded;
  private final Memory token = Memory.allocate(Integer.BYTES);
  private SoftReference<Memory> wholeSum = new SoftReference<>(null);

  public MlxCollectives(Wiring wiring, Exchange exchange) {
    super(wiring, exchange);
    int links = wiring.linksPerNeighbour();
    QueuedLink[] toRight = exchange.linksTo(wiring.right());
    left = Arrays.copyOf(exchange.linksTo(wiring.left()), links);
    right = Arrays.copyOfRange(toRight, toRight.length - links, toRight.length);
    ring = new RingPasses(wiring, exchange, left, right, 2 * links, 2);
    padded = Memory.allocate((long) wiring.size() * Long.BYTES);
  }

  @Override
  protected void allReduce(Memory in, Memory out, long bytes, DType type, ReduceOp op) {

    int elementBytes = type.byteSize();
    long count = bytes / elementBytes;
    exchange.reduceWith(type, op);
    if (count >= size) {
      ring.allReduce(
          0,
          Runs.lanes(bytes / size, LEAST_OF_A_LANE, ring.lanes()),
          in,
          out,
          0,
          count,
          elementBytes);
      exchange.finish();
    } else {
      // MLX pads even a sum of no elements.
      padded.clear(0, (long) size * elementBytes);
      in.copyTo(0, padded, 0, bytes);
      ring.allReduce(LANE_OF_PADDED_SUMS, 1, padded, padded, 0, size, elementBytes);
      exchange.finish();
      padded.copyTo(0, out, 0, bytes);
    }
  }

  @Override
  protected void allGather(Memory mine, Blocks all, long longest) {
    ring.allGather(Runs.lanes(mine.size(), LEAST_OF_A_LANE, ring.lanes()), mine, all);
    exchange.finish();
  }

  @Override
  protected void sumScatter(Memory in, Memory out, DType type) {
    Memory sum = scratchFor(in);
    allReduce(in, sum, in.size(), type, ReduceOp.SUM);
    sum.copyTo(rank * out.size(), out, 0, out.size());
  }

  /** A sum to which the other ranks bring zeros. */
  @Override
  protected void broadcast(Memory data, int root) {
    if (rank != root) {
      data.clear(0, data.size());
    }
    Memory sum = data.isReadOnly() ? scratchFor(data) : data;
    allReduce(data, sum, data.size(), DType.UINT8, ReduceOp.SUM);
  }

  @Override
  protected void barrier() {
    token.clear(0, Integer.BYTES);
    allReduce(token, token, Integer.BYTES, DType.INT32, ReduceOp.SUM);
  }

  /** With two ranks each is both neighbours of the other, and these two tests pair up the sides. */
  private QueuedLink[] linksTo(int peer, boolean sending) {
    if (sending) {
      return peer == wiring.right() ? right : left;
    }
    return peer == wiring.left() ? left : right;
  }

  @Override
  protected void post(int peer, Memory data, boolean sending) {
    QueuedLink[] links = linksTo(peer, sending);
    long bytes = data.size();
    long run = Math.max(LEAST_RUN_OF_A_SEND, Runs.size(bytes, links.length));
    for (int i = 0; i * run < bytes; i++) {
      if (sending) {
        exchange.send(links[i], data, i * run, Runs.length(bytes, run, i), AT_ONCE);
      } else {
        exchange.receive(links[i], data, i * run, Runs.length(bytes, run, i), AT_ONCE);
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
