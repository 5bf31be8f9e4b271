package io.nuvec.distributed;

import org.jspecify.annotations.Nullable;

/** There is no group to call: it did not form in time, or is forming again. Worth retrying. */
public final class GroupUnavailableException extends DistributedException {
  /** Creates one with no cause. */
  public GroupUnavailableException(String message) {
    super(message);
  }

  /** Creates one with a cause. */
  public GroupUnavailableException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
