package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;

import io.nuvec.distributed.TypedBuffer;
import org.jspecify.annotations.Nullable;

/** A call with an input, an output and a root. Off the root, one of the buffers is not used. */
abstract class RootedCall extends CallDescriptor {
  private @Nullable TypedBuffer in;
  private @Nullable TypedBuffer out;
  private int root;

  RootedCall(Operation operation, Collectives group) {
    super(operation, group);
  }

  final RootedCall with(TypedBuffer in, TypedBuffer out, int root) {
    this.in = in;
    this.out = out;
    this.root = root;
    return this;
  }

  @Override
  public final long perform(CallSequence sequence) {
    Arguments.rank(root, "root", group.wiring);
    return perform(sequence, present(in, "in"), present(out, "out"), root);
  }

  @Override
  public final void clear() {
    in = null;
    out = null;
  }

  abstract long perform(CallSequence sequence, TypedBuffer in, TypedBuffer out, int root);
}
