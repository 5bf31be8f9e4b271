package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.util.Encoder;
import java.net.ProtocolException;
import java.time.Duration;

/** The messages of forming around the coordinator. Their order is part of the wire format. */
public enum StarMessage {
  /** To rank 0: the sender's address or, for JACCL, its last generation and its endpoints. */
  JOIN,
  /** Nothing: a sign of life. Rank 0 sends it only after a plan of addresses. */
  WAITING,
  /** From rank 0: who is missing. */
  AWAITING,
  /**
   * From rank 0: the session, and all addresses or, for JACCL, the generation and the cables' ends.
   */
  PLAN,
  /** From rank 0: why the ranks cannot be in one group. */
  REFUSED,
  /**
   * From rank 0: a piece of a plan that is too long for one message, and whether it is the last.
   */
  PART;

  /** How often {@link #WAITING} and {@link #AWAITING} are sent. */
  public static final Duration REPORT_INTERVAL = Duration.ofMillis(200);

  public Encoder message() {
    return new Encoder().choice(this);
  }

  public ProtocolException outOfTurn() {
    return new ProtocolException("the message " + this + " came out of turn");
  }
}
