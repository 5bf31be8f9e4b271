package io.nuvec.distributed.cli;

import java.util.Locale;

/** What {@code bench} can time. */
enum BenchOperation {
  ALL_REDUCE,
  ALL_GATHER,
  SUM_SCATTER,
  BROADCAST,
  SEND_RECV,
  /** Many buffers in one {@code allSumFused}. */
  FUSED,
  /** The same buffers with one {@code allSum} each, timed as one call. */
  UNFUSED;

  /** The bytes that a rank must send for each byte of the size, as nccl-tests counts them. */
  double busFactor(int ranks) {
    double others = (ranks - 1.0) / ranks;
    return switch (this) {
      case ALL_REDUCE, FUSED, UNFUSED -> 2 * others;
      case ALL_GATHER, SUM_SCATTER -> others;
      case BROADCAST, SEND_RECV -> ranks > 1 ? 1 : 0;
    };
  }

  boolean takesList() {
    return this == FUSED || this == UNFUSED;
  }

  /** The name on the command line. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
