package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;
import static io.nuvec.distributed.internal.collective.Topology.SMALL;
import static io.nuvec.distributed.internal.engine.Exchange.AT_ONCE;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.engine.QueuedLink;
import io.nuvec.distributed.internal.engine.Scalars;
import io.nuvec.distributed.internal.memory.Memory;
import org.jspecify.annotations.Nullable;

/**
 * Leaves each rank the elements of the ranks up to it, combined from rank 0 on. For N ranks and S
 * bytes:
 *
 * <ul>
 *   <li>Small: an {@link AllGather}, after which each rank combines what it needs.
 *   <li>Otherwise: a pipelined chain in rank order. N - 1 steps that overlap, and S bytes a rank.
 * </ul>
 */
public final class Scan implements Collectives.Pooled {
  private final Collectives group;
  private final Exchange exchange;
  private final @Nullable QueuedLink below;
  private final @Nullable QueuedLink above;
  private final Scratch scratch = new Scratch();

  private Scan(Collectives group) {
    this.group = group;
    exchange = group.exchange;
    below = group.rank == 0 ? null : group.topology.link(group.rank - 1, 0);
    above = group.rank == group.size - 1 ? null : group.topology.link(group.rank + 1, 0);
  }

  /** An exclusive scan leaves out each rank's own elements. */
  public static void run(CallScope call, TypedBuffer data, ReduceOp op, boolean exclusive) {
    Collectives group = call.group();
    Memory memory = memoryOf(writable(data, "data"));
    call.begin(data.count(), data.dtype(), present(op, "op"), 0);
    call.countBytes(memory.size());
    if (memory.size() == 0) {
      group.barrier();
    } else if (HalfSum.isNeeded(group, data.dtype(), op)) {
      HalfSum.plain(group).scan(memory, data.dtype(), exclusive);
    } else {
      schedule(group, memory, memory.size(), data.dtype(), op, exclusive);
    }
  }

  static void schedule(
      Collectives group, Memory data, long bytes, DType type, ReduceOp op, boolean exclusive) {
    Scan scan = group.kept(Scan.class, Scan::new);
    if (group.size > 2 && bytes * group.size <= SMALL) {
      scan.byGathering(data, bytes, type, op, exclusive);
    } else {
      scan.alongTheChain(data, bytes, type, op, exclusive);
    }
  }

  @Override
  public void release() {
    scratch.close();
  }

  private void byGathering(Memory data, long bytes, DType type, ReduceOp op, boolean exclusive) {
    Memory all = scratch.reserve(bytes * group.size, 0);
    try (Parts blocks = group.parts().even(all, bytes)) {
      group.allGather(data, blocks, bytes);
    }
    int ranks = exclusive ? group.rank : group.rank + 1;
    if (ranks == 0) {
      fillWithIdentity(data, 0, bytes, type, op);
    } else {
      all.copyTo(0, data, 0, bytes);
    }
    for (int next = 1; next < ranks; next++) {
      exchange.reducer().combine(type, op, data, 0, all, next * bytes, data, 0, bytes);
    }
  }

  /** Bare headers travel down the chain, so that rank 0, which only sends, checks the call too. */
  private void alongTheChain(Memory data, long bytes, DType type, ReduceOp op, boolean exclusive) {
    exchange.reduceWith(type, op);
    if (below != null) {
      exchange.send(below, data, 0, 0, AT_ONCE);
    }
    if (exclusive) {
      for (long at = 0; at < bytes; at += SEGMENT) {
        passTileExclusively(data, at, Math.min(SEGMENT, bytes - at), type, op);
      }
    } else {
      long result =
          below == null ? AT_ONCE : exchange.reduceSoon(below, data, data, bytes, AT_ONCE);
      if (above != null) {
        exchange.send(above, data, 0, bytes, result);
      }
    }
    if (above != null) {
      exchange.receiveSoon(above, data, 0, 0, AT_ONCE);
    }
    exchange.finish();
  }

  /** A rank keeps what arrives, and sends that on with its own elements added. */
  private void passTileExclusively(Memory data, long at, long bytes, DType type, ReduceOp op) {
    if (below == null) {
      if (above != null) {
        exchange.finish(exchange.send(above, data, at, bytes, AT_ONCE));
      }
      fillWithIdentity(data, at, bytes, type, op);
    } else if (above == null) {
      exchange.receiveSoon(below, data, at, bytes, AT_ONCE);
    } else {
      Memory onward = scratch.reserve(bytes, 0);
      data.copyTo(at, onward, 0, bytes);
      exchange.finish(exchange.receive(below, data, at, bytes, AT_ONCE));
      exchange.reducer().combine(type, op, data, at, onward, 0, onward, 0, bytes);
      exchange.finish(exchange.send(above, onward, 0, bytes, AT_ONCE));
    }
  }

  private static void fillWithIdentity(Memory data, long at, long bytes, DType type, ReduceOp op) {
    data.fill(at, bytes, type.byteSize(), Scalars.identity(type, op));
  }
}
