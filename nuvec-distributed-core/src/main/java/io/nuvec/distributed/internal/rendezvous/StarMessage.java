package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.util.Encoder;

/** The messages of gathering at the coordinator. Their order is part of the wire format. */
enum StarMessage {
  /** To rank 0: a {@link Star.Join}. */
  JOIN,
  /** A sign of life. Rank 0 sends it only after the plan. */
  WAITING,
  /** From rank 0: who is missing. */
  AWAITING,
  /** From rank 0: the session, and every rank's join. */
  PLAN,
  /** From rank 0: why the ranks cannot be in one group. */
  REFUSED,
  /** Of a later release. It is skipped. */
  UNKNOWN;

  Encoder message() {
    return new Encoder().choice(this);
  }
}
