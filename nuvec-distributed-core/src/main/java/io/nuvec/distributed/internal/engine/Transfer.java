package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;
import org.jspecify.annotations.Nullable;

/** One send or receive of a run of bytes. Instances are reused, and told apart by their ticket. */
final class Transfer {
  private static final Memory NOTHING = new ArrayMemory();

  long ticket = Exchange.AT_ONCE;
  boolean pending;
  Memory memory = NOTHING;
  long offset;
  long bytes;
  long done;

  /** For a receive that reduces: what the incoming elements are combined with. */
  @Nullable Memory operand;

  long operandOffset;

  /** For a send: where its bytes are also copied, each piece while it is in the cache. */
  @Nullable Memory copy;

  long copyOffset;

  /** The transfer that this one may not overtake, byte for byte, while it has that ticket. */
  @Nullable Transfer leader;

  long leaderTicket;

  /** The next in its link's queue. */
  @Nullable Transfer next;

  /** How many more bytes may move now. */
  long allowance() {
    Transfer ahead = leader;
    if (ahead == null || ahead.ticket != leaderTicket || !ahead.pending) {
      return bytes - done;
    }
    return Math.min(bytes, ahead.done) - done;
  }

  /** Lets go of the caller's memory, and returns the next in the queue. */
  @Nullable Transfer retire() {
    Transfer following = next;
    pending = false;
    memory = NOTHING;
    operand = null;
    copy = null;
    next = null;
    return following;
  }
}
