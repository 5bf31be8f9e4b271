package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.PeerFailedException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How an invocation went on one rank.
 *
 * @param culprit the rank that {@code why} blames, or {@link #NOBODY}
 * @param thrown what the listener threw, or what made its call fail. Only its own rank knows it.
 */
record Answer(
    Outcome outcome, int culprit, String why, Payload result, @Nullable Throwable thrown) {
  static final int NOBODY = -1;

  /** Causes can form a cycle. */
  private static final int DEEPEST_CAUSE = 32;

  /** The earlier, the better it explains a failure. The order is part of the wire format. */
  enum Outcome {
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
    return new Answer(Outcome.RETURNED, NOBODY, "", result, null);
  }

  static Answer late(Outcome outcome) {
    return failed(outcome, NOBODY, "");
  }

  static Answer failed(Outcome outcome, int culprit, String why) {
    return new Answer(outcome, culprit, why, Payload.NULL, null);
  }

  static Answer callFailed(int culprit, String why) {
    return failed(Outcome.CALL_FAILED, culprit, why);
  }

  static Answer ofFailedCall(DistributedException failure) {
    return new Answer(
        failure instanceof CallMismatchException ? Outcome.DIFFERED : Outcome.CALL_FAILED,
        failure instanceof PeerFailedException peer ? peer.rank() : NOBODY,
        String.valueOf(failure.getMessage()),
        Payload.NULL,
        failure.getCause());
  }

  /** Whether the call failed over the listener's own exception, such as its combiner's. */
  boolean isCausedBy(Throwable ofListener) {
    return Stream.iterate(
            ofListener, e -> e != null && !(e instanceof DistributedException), Throwable::getCause)
        .limit(DEEPEST_CAUSE)
        .anyMatch(e -> e.equals(thrown));
  }
}
