package io.nuvec.distributed;

import org.jspecify.annotations.Nullable;

/**
 * Another rank died, fell silent or left, or the link to it broke. Worth retrying once the group
 * has formed again.
 */
public final class PeerFailedException extends DistributedException {
  private final int rank;

  /** Creates one that blames {@code rank}. */
  public PeerFailedException(int rank, String message) {
    this(rank, message, null);
  }

  /** Creates one that blames {@code rank}, with a cause. */
  public PeerFailedException(int rank, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.rank = rank;
  }

  /** The rank at fault; for a broken link, the end that did not report it. */
  public int rank() {
    return rank;
  }
}
