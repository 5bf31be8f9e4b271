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
  UNFUSED,
  REDUCE,
  GATHER,
  SCATTER,
  ALL_TO_ALL,
  /** With counts, all of them equal. */
  ALL_TO_ALL_V,
  ALL_GATHER_V,
  SUM_SCATTER_V,
  SCAN,
  EXCLUSIVE_SCAN,
  /** Timed with the copies to and from its arrays. */
  BROADCAST_BYTES,
  /** An {@code allCombine} whose operation copies the higher buffer. */
  COMBINE,
  /** An {@code allAverageWeighted} in which two ranks have weight, so that the result is exact. */
  WEIGHTED,
  REQUIRE_SAME,
  /** Sums that are submitted, and awaited once for a batch. */
  SUBMIT,
  /** A split, one sum in the sub-group, and its closing. */
  SPLIT;

  /** The bytes that a rank must send for each byte of the size, as nccl-tests counts them. */
  double busFactor(int ranks) {
    double others = (ranks - 1.0) / ranks;
    return switch (this) {
      case ALL_REDUCE, FUSED, UNFUSED, COMBINE, WEIGHTED, SUBMIT, SPLIT -> 2 * others;
      case ALL_GATHER, SUM_SCATTER, GATHER, SCATTER -> others;
      case ALL_TO_ALL, ALL_TO_ALL_V, ALL_GATHER_V, SUM_SCATTER_V -> others;
      case REQUIRE_SAME -> 0;
      case BROADCAST, BROADCAST_BYTES, SEND_RECV, REDUCE, SCAN, EXCLUSIVE_SCAN -> ranks > 1 ? 1 : 0;
    };
  }

  boolean readsAPartForEachRank() {
    return this == SUM_SCATTER || this == SUM_SCATTER_V || this == SCATTER || isAllToAll();
  }

  boolean writesAPartForEachRank() {
    return this == ALL_GATHER || this == ALL_GATHER_V || this == GATHER || isAllToAll();
  }

  boolean isInPlace() {
    return !(readsAPartForEachRank()
        || writesAPartForEachRank()
        || this == SEND_RECV
        || this == REDUCE);
  }

  private boolean isAllToAll() {
    return this == ALL_TO_ALL || this == ALL_TO_ALL_V;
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
