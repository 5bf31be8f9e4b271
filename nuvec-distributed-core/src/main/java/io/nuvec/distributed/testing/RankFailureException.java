package io.nuvec.distributed.testing;

/**
 * The first failure among {@link LocalRanks}. Its cause is what that rank threw, or a {@link
 * java.util.concurrent.TimeoutException} with the stack of a rank that was stuck. What the other
 * ranks threw afterwards, or where they were stuck, is among the suppressed exceptions.
 */
public final class RankFailureException extends RuntimeException {
  private final int rank;

  RankFailureException(int rank, Throwable cause) {
    super("rank " + rank + " failed: " + cause, cause);
    this.rank = rank;
  }

  /** The rank that failed first, or the lowest that did not finish in time. */
  public int rank() {
    return rank;
  }
}
