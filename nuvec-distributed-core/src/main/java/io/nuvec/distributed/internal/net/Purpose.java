package io.nuvec.distributed.internal.net;

/**
 * What a connection is for. A rank keeps the newest of each purpose from each peer.
 *
 * @param index tells apart the connections of one role between two ranks
 * @param subject the session of the attempt at forming. A {@link Role#JOIN} comes before that, and
 *     has the id of the list of addresses, or zero for a configured list. A {@link Role#MEMBERSHIP}
 *     has the id of the process dialled.
 */
public record Purpose(Role role, int index, long subject) {
  /** Asks only whether a rank answers, and is then closed. No attempt has the session 0. */
  public static final Purpose PROBE = new Purpose(Role.CONTROL, 0, 0);

  /** How a process names itself to a membership dial. A mere echo of the dial cannot equal it. */
  static Purpose answerOf(long process) {
    return new Purpose(Role.MEMBERSHIP, 0, ~process);
  }

  /** Their order is part of the wire format. */
  public enum Role {
    /** Runs forming, and then carries heartbeats. */
    JOIN,
    /** Carries heartbeats beside a further data link. */
    CONTROL,
    DATA,
    /** Between the processes of an elastic group. */
    MEMBERSHIP
  }
}
