package io.nuvec.distributed.internal.collective;

/** The kinds of call. Their order is part of the wire format, so new ones go last. */
public enum Operation {
  ALL_REDUCE,
  ALL_SUM_FUSED,
  ALL_AVERAGE_FUSED,
  ALL_GATHER,
  ALL_GATHER_BYTES,
  SUM_SCATTER,
  BROADCAST,
  BARRIER,
  SEND,
  RECV,
  SEND_RECV
}
