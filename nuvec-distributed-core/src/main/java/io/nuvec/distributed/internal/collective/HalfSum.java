package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Topology.SMALL;
import static io.nuvec.distributed.internal.engine.HalfAccumulator.BLOCK_BYTES;
import static io.nuvec.distributed.internal.engine.HalfAccumulator.widened;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.engine.HalfAccumulator;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.Arrays;

/**
 * Sums float16 and bfloat16 in float32, and rounds only the result. It works a tile at a time:
 *
 * <ul>
 *   <li>Large, in a mesh: each rank owns a part of the tile. It gets that part from all, adds it
 *       up, and sends all the result. Two steps, and as many bytes as a ring.
 *   <li>Otherwise: the tile is widened, and travels as float32 in twice the bytes. That includes a
 *       mesh of hosts with several ranks each, where sending to each rank would cost at least as
 *       much.
 * </ul>
 */
final class HalfSum implements Collectives.Pooled {
  /** Stays in the cache. */
  private static final long TILE = 256 * 1024;

  /** Each tile waits for the network's delay, which costs more than missing the cache. */
  private static final long TILE_BETWEEN_HOSTS = 32 * TILE;

  private final Collectives group;
  private final long tile;
  private final boolean sendsToEach;
  private final HalfAccumulator accumulator = new HalfAccumulator();
  private final Scratch scratch = new Scratch();
  private final Scratch ownSums = new Scratch();
  private final Parts wideBlocks;

  // Of the call under way: each rank's elements count this many times, and the sum is then divided.
  private final double[] factors;
  private float divisor;

  private HalfSum(Collectives group) {
    this.group = group;
    tile = group.topology.placement.spansHosts() ? TILE_BETWEEN_HOSTS : TILE;
    sendsToEach = group.topology.sendsToEach;
    wideBlocks = new Parts(group.size);
    factors = new double[group.size];
  }

  static boolean isHalf(DType type) {
    return type == DType.FLOAT16 || type == DType.BFLOAT16;
  }

  /** Two ranks add only once, which the ordinary schedules do in float32 too. */
  static boolean isNeeded(Collectives group, DType type, ReduceOp op) {
    return isHalf(type) && op == ReduceOp.SUM && group.size > 2;
  }

  static HalfSum plain(Collectives group) {
    return scaled(group, 1, 1);
  }

  /**
   * A sum of bfloat16 could overflow float32. So it is first divided by a power of two, which is
   * exact.
   */
  static HalfSum average(Collectives group) {
    int power = Integer.highestOneBit(2 * group.size - 1);
    return scaled(group, 1.0 / power, (float) group.size / power);
  }

  static HalfSum weighted(Collectives group, double[] shares) {
    HalfSum sum = plain(group);
    System.arraycopy(shares, 0, sum.factors, 0, group.size);
    return sum;
  }

  private static HalfSum scaled(Collectives group, double factor, float divisor) {
    HalfSum sum = group.kept(HalfSum.class, HalfSum::new);
    Arrays.fill(sum.factors, factor);
    sum.divisor = divisor;
    return sum;
  }

  void allReduce(Memory in, Memory out, long bytes, DType type) {
    if (bytes == 0) {
      group.barrier();
    }
    for (long base = 0; base < bytes; base += tile) {
      long length = Math.min(tile, bytes - base);
      if (sendsToEach && widened(length) > SMALL) {
        sumAtOwners(in, out, base, length, type);
      } else {
        Memory wide = scratch.reserve(widened(length), 0);
        widen(in, base, length, type, wide, 0);
        group.allReduce(wide, wide, widened(length), DType.FLOAT32, ReduceOp.SUM);
        narrow(wide, out, base, length, type);
      }
    }
  }

  void sumScatter(Parts in, Memory out, DType type) {
    long step = (tile / group.size) & -Integer.BYTES;
    for (long base = 0; base < in.longest(); base += step) {
      long mine = lengthFrom(base, step, in.bytes(group.rank));
      if (sendsToEach) {
        Parts sent = group.delivery().sent.none(in.memory(group.rank));
        for (int owner = 0; owner < group.size; owner++) {
          sent.put(owner, in.offset(owner) + base, lengthFrom(base, step, in.bytes(owner)));
        }
        collectAndAdd(out, base, mine, type);
      } else {
        Memory sums = ownSums.reserve(widened(mine), 0);
        SumScatter.schedule(group, widenBlocks(in, base, step, type), sums, DType.FLOAT32);
        narrow(sums, out, base, mine, type);
      }
    }
  }

  void scan(Memory data, DType type, boolean exclusive) {
    for (long base = 0; base < data.size(); base += tile) {
      long length = Math.min(tile, data.size() - base);
      Memory wide = scratch.reserve(widened(length), 0);
      widen(data, base, length, type, wide, 0);
      Scan.schedule(group, wide, widened(length), DType.FLOAT32, ReduceOp.SUM, exclusive);
      narrow(wide, data, base, length, type);
    }
  }

  /**
   * Always widened: sending parts to their owners, and then to the root, would take as many bytes.
   */
  void reduce(Memory in, Memory out, DType type, int root) {
    for (long base = 0; base < in.size(); base += tile) {
      long length = Math.min(tile, in.size() - base);
      Memory wide = scratch.reserve(widened(length), 0);
      widen(in, base, length, type, wide, 0);
      Reduce.schedule(group, wide, wide, widened(length), DType.FLOAT32, ReduceOp.SUM, root);
      if (group.rank == root) {
        narrow(wide, out, base, length, type);
      }
    }
  }

  @Override
  public void release() {
    scratch.close();
    ownSums.close();
  }

  private Parts widenBlocks(Parts in, long base, long step, DType type) {
    Memory wide = scratch.reserve(widened(Math.min(step, in.longest())) * group.size, 0);
    wideBlocks.none(wide);
    long at = 0;
    for (int owner = 0; owner < group.size; owner++) {
      long length = lengthFrom(base, step, in.bytes(owner));
      widen(in.memory(owner), in.offset(owner) + base, length, type, wide, at);
      wideBlocks.put(owner, at, widened(length));
      at += widened(length);
    }
    return wideBlocks;
  }

  private static long lengthFrom(long base, long step, long block) {
    return Runs.length(block, step, base / step);
  }

  private void sumAtOwners(Memory in, Memory out, long base, long bytes, DType type) {
    Delivery delivery = group.delivery();
    Parts sent = delivery.sent.cut(in, base, bytes, Short.BYTES);
    long start = sent.offset(group.rank);
    long length = sent.bytes(group.rank);
    collectAndAdd(out, start, length, type);
    delivery.sent.none(out);
    for (int peer = 0; peer < group.size; peer++) {
      delivery.sent.put(peer, start, length);
    }
    delivery.received.cut(out, base, bytes, Short.BYTES);
    delivery.amongAll();
  }

  /** Delivers the parts that have been laid out, and adds up those for this rank, in rank order. */
  private void collectAndAdd(Memory out, long offset, long bytes, DType type) {
    Memory arrived = scratch.reserve(bytes * group.size, 0);
    group.delivery().received.even(arrived, bytes);
    group.delivery().amongAll();
    for (long at = 0; at < bytes; at += BLOCK_BYTES) {
      int block = (int) Math.min(BLOCK_BYTES, bytes - at);
      accumulator.clear(block);
      for (int peer = 0; peer < group.size; peer++) {
        accumulator.add(type, arrived, peer * bytes + at, block, factors[peer]);
      }
      accumulator.finish(type, divisor, out, offset + at, block);
    }
  }

  private void widen(Memory in, long offset, long bytes, DType type, Memory wide, long wideOffset) {
    for (long at = 0; at < bytes; at += BLOCK_BYTES) {
      int block = (int) Math.min(BLOCK_BYTES, bytes - at);
      accumulator.clear(block);
      accumulator.add(type, in, offset + at, block, factors[group.rank]);
      accumulator.sums().copyTo(0, wide, wideOffset + widened(at), widened(block));
    }
  }

  private void narrow(Memory wide, Memory out, long offset, long bytes, DType type) {
    for (long at = 0; at < bytes; at += BLOCK_BYTES) {
      int block = (int) Math.min(BLOCK_BYTES, bytes - at);
      wide.copyTo(widened(at), accumulator.sums(), 0, widened(block));
      accumulator.finish(type, divisor, out, offset + at, block);
    }
  }
}
