package io.nuvec.distributed.internal.mlx;

import static io.nuvec.distributed.internal.collective.Exchange.AT_ONCE;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.collective.AllGather;
import io.nuvec.distributed.internal.collective.AllReduce;
import io.nuvec.distributed.internal.collective.Barrier;
import io.nuvec.distributed.internal.collective.Blocks;
import io.nuvec.distributed.internal.collective.Broadcast;
import io.nuvec.distributed.internal.collective.CallDescriptor;
import io.nuvec.distributed.internal.collective.Collectives;
import io.nuvec.distributed.internal.collective.Exchange;
import io.nuvec.distributed.internal.collective.FusedSum;
import io.nuvec.distributed.internal.collective.Operation;
import io.nuvec.distributed.internal.collective.PointToPoint;
import io.nuvec.distributed.internal.collective.QueuedLink;
import io.nuvec.distributed.internal.collective.RingPasses;
import io.nuvec.distributed.internal.collective.Runs;
import io.nuvec.distributed.internal.collective.SumScatter;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.memory.Memory;
import java.lang.ref.SoftReference;
import java.util.Arrays;
import java.util.List;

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
  protected CallDescriptor create(Operation operation) {
    return switch (operation) {
      case ALL_REDUCE ->
          new AllReduce(this) {
            @Override
            protected void schedule(Memory in, Memory out, long bytes, DType type, ReduceOp op) {
              reduce(in, out, bytes, type, op);
            }
          };
      case ALL_SUM_FUSED, ALL_AVERAGE_FUSED ->
          new FusedSum(operation, this) {
            @Override
            protected void schedule(List<TypedBuffer> buffers) {
              for (int i = 0; i < buffers.size(); i++) {
                sumAlone(buffers.get(i));
              }
            }
          };
      case ALL_GATHER ->
          new AllGather(this) {
            @Override
            protected void schedule(Memory mine, Blocks all, long longest) {
              gather(mine, all);
            }
          };
      case SUM_SCATTER ->
          new SumScatter(this) {
            @Override
            protected void schedule(Memory in, Memory out, DType type) {
              sumAndKeepPart(in, out, type);
            }
          };
      case BROADCAST ->
          new Broadcast(this) {
            @Override
            protected void schedule(Memory data, int root) {
              sumWithZeros(data, root);
            }
          };
      case BARRIER ->
          new Barrier(this) {
            @Override
            protected void schedule() {
              sumOneZero();
            }
          };
      case SEND, RECV, SEND_RECV ->
          new PointToPoint(operation, this) {
            @Override
            protected void post(int peer, Memory data, boolean sending) {
              stripe(linksTo(peer, sending), data, sending);
            }
          };
      case ALL_GATHER_BYTES ->
          throw new UnsupportedOperationException(
              "allGatherBytes needs the nuvec wire, but this ring speaks MLX's. Gather the lengths"
                  + " with allGather, then the bytes padded to the longest.");
      default -> super.create(operation);
    };
  }

  private void reduce(Memory in, Memory out, long bytes, DType type, ReduceOp op) {
    int size = wiring.size();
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

  private void gather(Memory mine, Blocks all) {
    ring.allGather(Runs.lanes(mine.size(), LEAST_OF_A_LANE, ring.lanes()), mine, all);
    exchange.finish();
  }

  private void sumAndKeepPart(Memory in, Memory out, DType type) {
    Memory sum = scratchFor(in);
    reduce(in, sum, in.size(), type, ReduceOp.SUM);
    sum.copyTo(wiring.rank() * out.size(), out, 0, out.size());
  }

  private void sumWithZeros(Memory data, int root) {
    if (wiring.rank() != root) {
      data.clear(0, data.size());
    }
    Memory sum = data.isReadOnly() ? scratchFor(data) : data;
    reduce(data, sum, data.size(), DType.UINT8, ReduceOp.SUM);
  }

  private void sumOneZero() {
    token.clear(0, Integer.BYTES);
    reduce(token, token, Integer.BYTES, DType.INT32, ReduceOp.SUM);
  }

  /** With two ranks each is both neighbours of the other, and these two tests pair up the sides. */
  private QueuedLink[] linksTo(int peer, boolean sending) {
    if (sending) {
      return peer == wiring.right() ? right : left;
    }
    return peer == wiring.left() ? left : right;
  }

  private void stripe(QueuedLink[] links, Memory data, boolean sending) {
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
