package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.internal.memory.Memory;
import org.jspecify.annotations.Nullable;

/**
 * The descriptors of one group, each made when it is first needed, and what they share. A wire that
 * dictates other schedules overrides {@link #create}.
 */
public class Collectives {
  protected final Wiring wiring;
  protected final Exchange exchange;
  final Topology topology;

  private final @Nullable CallDescriptor[] descriptors =
      new CallDescriptor[Operation.values().length];
  private @Nullable Memory smallScratch;
  private @Nullable Delivery delivery;

  public Collectives(Wiring wiring, Exchange exchange) {
    this.wiring = wiring;
    this.exchange = exchange;
    topology = new Topology(wiring, exchange);
  }

  /** Only for the thread that holds the group's gate. */
  @SuppressWarnings("EnumOrdinal")
  public final CallDescriptor descriptor(Operation operation) {
    CallDescriptor descriptor = descriptors[operation.ordinal()];
    if (descriptor == null) {
      descriptor = create(operation);
      descriptors[operation.ordinal()] = descriptor;
    }
    return descriptor;
  }

  /** No thread may be in a call, now or later. */
  public final void close() {
    for (CallDescriptor descriptor : descriptors) {
      if (descriptor != null) {
        descriptor.close();
      }
    }
    if (delivery != null) {
      delivery.close();
    }
  }

  /** Throws {@link UnsupportedOperationException} for an operation that this wire lacks. */
  protected CallDescriptor create(Operation operation) {
    if (operation.needsVersion2()) {
      wiring.requireVersion2(operation.method());
    }
    return operation.create(this);
  }

  /** Room for a small message, with arbitrary contents. */
  final Memory smallScratch() {
    if (smallScratch == null) {
      smallScratch = Memory.allocate(Topology.SMALL);
    }
    return smallScratch;
  }

  final AllReduce allReduce() {
    return (AllReduce) descriptor(Operation.ALL_REDUCE);
  }

  final AllGather allGather() {
    return (AllGather) descriptor(Operation.ALL_GATHER);
  }

  final Delivery delivery() {
    if (delivery == null) {
      delivery = new Delivery(this);
    }
    return delivery;
  }

  final Barrier barrier() {
    return (Barrier) descriptor(Operation.BARRIER);
  }
}
