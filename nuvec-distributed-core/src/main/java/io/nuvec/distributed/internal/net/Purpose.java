package io.nuvec.distributed.internal.net;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a connection is for. A listener keeps the newest of each purpose from each rank.
 *
 * @param side whether it belongs to a side group
 * @param index tells apart the connections of one role between two ranks
 * @param session the random id of the attempt at forming that it belongs to. A {@link Role#JOIN}
 *     precedes that id, and carries zero or, for a side group, the main group's.
 */
public record Purpose(Role role, boolean side, int index, long session) {
  /** How a process names itself to a membership dial. A mere echo of the dial cannot equal it. */
  static Purpose answerOf(long process) {
    return new Purpose(Role.MEMBERSHIP, false, 0, ~process);
  }

  /** Their order is part of the wire format. */
  public enum Role {
    /** Runs forming, and then carries heartbeats. */
    JOIN,
    /** Carries heartbeats beside a further data link. */
    CONTROL,
    DATA,
    /** Between the processes of an elastic group. Its session is the id of the one dialled. */
    MEMBERSHIP
  }

  // A record's own are linked at their first use, which adds some 50 ms to the first forming.
  @Override
  public boolean equals(@Nullable Object object) {
    return object instanceof Purpose other
        && role == other.role
        && side == other.side
        && index == other.index
        && session == other.session;
  }

  @Override
  public int hashCode() {
    return Objects.hash(role, side, index, session);
  }
}
