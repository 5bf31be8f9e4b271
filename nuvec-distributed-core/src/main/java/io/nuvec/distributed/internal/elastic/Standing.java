package io.nuvec.distributed.internal.elastic;

import org.jspecify.annotations.Nullable;

/**
 * Where a process stands in the protocol.
 *
 * @param generation the newest that it knows
 * @param memberSince see {@link ParticipantState#memberSince}
 * @param mayLink whether it has a place there that it may take
 * @param waitReason null while it works in that generation
 * @param storeProblem null while the store works
 * @param storeLatency how many milliseconds the last read took
 */
record Standing(
    Generation generation,
    long memberSince,
    boolean mayLink,
    @Nullable JoinWaitReason waitReason,
    @Nullable JoinWaitReason storeProblem,
    long storeLatency) {
  static final Standing STARTING =
      new Standing(Generation.NONE, 0, false, JoinWaitReason.STARTING, null, 0);
}
