package io.nuvec.distributed;

import org.jspecify.annotations.Nullable;

/** This rank ended the group, by closing it or by interrupting a call. */
public final class GroupClosedException extends DistributedException {
  /** Creates one with no cause. */
  public GroupClosedException(String message) {
    super(message);
  }

  /** Creates one with a cause. */
  public GroupClosedException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
