package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.PeerFailedException;
import org.jspecify.annotations.Nullable;

/**
 * How one rank fared in an invocation.
 *
 * @param culprit the rank that {@code why} blames, or {@link #NOBODY}
 * @param thrown what the listener threw, which is known only on its own rank
 */
record Answer(Fate fate, int culprit, String why, Payload result, @Nullable Throwable thrown) {
  static final int NOBODY = -1;

  /** From the one that best explains a failure. Their order is part of the wire format. */
  enum Fate {
    THREW,
    /** The ranks' listeners made different calls. */
    DIFFERED,
    ABORTED,
    /** At the deadline it was in its own code. */
    SLOW,
    /** It never began, as an earlier invocation had its thread. */
    BUSY,
    /** At the deadline it was in a call, most likely waiting for a slow rank. */
    WAITING,
    /** A call failed or was refused, most likely over another rank's failure. */
    CALL_FAILED,
    RETURNED;

    /** Whether no later answer could explain the failure better. */
    boolean isCause() {
      return compareTo(ABORTED) <= 0;
    }

    boolean isLate() {
      return this == SLOW || this == BUSY || this == WAITING;
    }
  }

  static Answer returned(Payload result) {
    return new Answer(Fate.RETURNED, NOBODY, "", result, null);
  }

  static Answer late(Fate fate) {
    return failed(fate, NOBODY, "");
  }

  static Answer failed(Fate fate, int culprit, String why) {
    return new Answer(fate, culprit, why, Payload.NULL, null);
  }

  static Answer ofFailedCall(DistributedException failure) {
    return failed(
        failure instanceof CallMismatchException ? Fate.DIFFERED : Fate.CALL_FAILED,
        failure instanceof PeerFailedException peer ? peer.rank() : NOBODY,
        String.valueOf(failure.getMessage()));
  }
}
