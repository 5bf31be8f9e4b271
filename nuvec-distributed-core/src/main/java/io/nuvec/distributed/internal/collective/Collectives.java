package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.IdentityHashMap;
import java.util.function.Function;

/**
 * What the algorithms of one communicator share: its links, the paths through them, scratch memory,
 * and the schedules that they build on. MLX's wire dictates other schedules, and overrides those.
 * Only the thread in a call may use it.
 */
public class Collectives {
  protected final Wiring wiring;
  protected final Exchange exchange;
  protected final int rank;
  protected final int size;
  final Topology topology;

  /** Stands for a bare array during its sum, since wrapping that would allocate. */
  final ArrayMemory array = new ArrayMemory();

  private final Memory token = Memory.allocate(1);
  private final IdentityHashMap<Class<?>, Object> kept = new IdentityHashMap<>();

  public Collectives(Wiring wiring, Exchange exchange) {
    this.wiring = wiring;
    this.exchange = exchange;
    rank = wiring.rank();
    size = wiring.size();
    topology = new Topology(wiring, exchange);
  }

  /** No thread may be in a call, now or later. */
  public final void close() {
    for (Object state : kept.values()) {
      if (state instanceof Pooled pooled) {
        pooled.release();
      }
    }
    kept.clear();
  }

  /** Reduces the first {@code bytes} of {@code in} into {@code out}, which may be the same. */
  protected void allReduce(Memory in, Memory out, long bytes, DType type, ReduceOp op) {
    AllReduce.schedule(this, in, out, bytes, type, op);
  }

  /** This rank's block is the start of {@code mine}. {@code longest} is the largest of any rank. */
  protected void allGather(Memory mine, Blocks all, long longest) {
    AllGather.schedule(this, mine, all, longest);
  }

  protected void sumScatter(Memory in, Memory out, DType type) {
    try (Parts blocks = parts().even(in, out.size())) {
      SumScatter.schedule(this, blocks, out, type);
    }
  }

  protected void broadcast(Memory data, int root) {
    Broadcast.schedule(this, data, root);
  }

  /**
   * An all-reduce of one byte, which cannot end anywhere before it has begun everywhere. A
   * collective with no data runs it too, so that its header is still compared.
   */
  protected void barrier() {
    allReduce(token, token, 1, DType.UINT8, ReduceOp.MAX);
  }

  /** Posts the transfers that send the data to the peer, or receive it. */
  protected void post(int peer, Memory data, boolean sending) {
    topology.stripe(peer, 1, data, 0, data.size(), sending);
  }

  /**
   * What an algorithm keeps from call to call, made at its first use. A warm call allocates
   * nothing.
   */
  final <T> T kept(Class<T> type, Function<Collectives, T> create) {
    Object state = kept.get(type);
    if (state == null) {
      state = create.apply(this);
      kept.put(type, state);
    }
    return type.cast(state);
  }

  /** Room for a small message, with arbitrary contents. */
  final Memory smallScratch() {
    return kept(Memory.class, group -> Memory.allocate(Topology.SMALL));
  }

  /** For one schedule at a time to lay out, and to close. */
  final Parts parts() {
    return kept(Parts.class, group -> new Parts(group.size));
  }

  final Delivery delivery() {
    return kept(Delivery.class, Delivery::new);
  }

  /** Kept state that has memory to give back when the communicator ends. */
  interface Pooled {
    void release();
  }
}
