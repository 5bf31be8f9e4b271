package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.net.Abandoned;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import java.io.IOException;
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
  /** To rank 0, and back once all have sent it: the receives are posted. */
  CONNECTED,
  /** Likewise: every cable has carried a message. The group has then formed. */
  PROVEN,
  /** Either way: why forming has failed for all. */
  ABANDON,
  /**
   * From rank 0: a piece of a plan that is too long for one message, and whether it is the last.
   */
  PART;

  /** How often {@link #WAITING} and {@link #AWAITING} are sent. */
  public static final Duration REPORT_INTERVAL = Duration.ofMillis(200);

  public Encoder message() {
    return new Encoder().choice(this);
  }

  /** The step that a message starts with, unless it gives forming up. */
  public static StarMessage read(Decoder message) throws IOException {
    StarMessage step = message.choice(StarMessage.class);
    if (step == ABANDON) {
      throw new Abandoned(message.text());
    }
    return step;
  }

  public ProtocolException outOfTurn() {
    return new ProtocolException("the message " + this + " came out of turn");
  }
}
