package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.util.Encoder;

/** The messages of forming a ring. Their order is part of the wire format. */
enum RingMessage {
  /** Rightwards from rank 0: an attempt's id, and the highest generation so far. */
  ROLL_CALL,
  /** Rightwards: the roll call came back, so make the links. */
  OPEN,

  /** Leftwards: who is missing. */
  AWAITING,
  /** Leftwards: the ring has an MLX rank. */
  MLX,
  /** Leftwards: two ranks cannot be in one group. */
  REFUSED,
  /** Rightwards: the nearest missing rank on the left. */
  GAP,
  /** Of a later release, or of a node that has already started. It is skipped. */
  UNKNOWN;

  Encoder message() {
    return new Encoder().choice(this);
  }
}
