package io.nuvec.distributed;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Another rank died, fell silent or left, or the link to it broke. Worth retrying once the group
 * has formed again.
 */
public final class PeerFailedException extends DistributedException {
  private final int rank;
  private final @Nullable String memberId;

  /** Creates one that blames {@code rank}. */
  public PeerFailedException(int rank, String message) {
    this(rank, message, null);
  }

  /** Creates one that blames {@code rank}, with a cause. */
  public PeerFailedException(int rank, String message, @Nullable Throwable cause) {
    this(rank, null, message, cause);
  }

  /** Creates one that blames the member with that id, which has {@code rank}. */
  public PeerFailedException(
      int rank, @Nullable String memberId, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.rank = rank;
    this.memberId = memberId;
  }

  /** The rank at fault; for a broken link, the end that did not report it. */
  public int rank() {
    return rank;
  }

  /**
   * The {@link Member#id} of the process at fault, which holds after the ranks have changed. Empty
   * only if the exception was created without one.
   */
  public Optional<String> memberId() {
    return Optional.ofNullable(memberId);
  }
}
