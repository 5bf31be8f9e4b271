package io.nuvec.distributed.internal.registry;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.internal.collective.CallDescriptor;
import io.nuvec.distributed.internal.collective.FunnelGroup;
import io.nuvec.distributed.internal.collective.Operation;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Passes every call on to a group chosen for that call. */
abstract class ForwardingGroup implements FunnelGroup {
  /** The group that serves the next call. */
  abstract FunnelGroup target();

  /** Notes that the caller is about to learn of this failure, and returns it. */
  abstract DistributedException failed(FunnelGroup target, DistributedException failure);

  @Override
  public final CallDescriptor enter(Operation operation) {
    FunnelGroup target = target();
    try {
      CallDescriptor call = target.enter(operation);
      call.pushTarget(target);
      return call;
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  /** A failure that only a future shows is not noted, as the caller may never look at it. */
  @Override
  public final CompletableFuture<Void> submit(Consumer<Group> calls) {
    FunnelGroup target = target();
    try {
      return target.submit(calls);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }

  @Override
  public final void run(CallDescriptor call) {
    FunnelGroup target = call.popTarget();
    try {
      target.run(call);
    } catch (DistributedException e) {
      throw failed(target, e);
    }
  }
}
