package io.nuvec.distributed;

import org.jspecify.annotations.Nullable;

/**
 * A failure of a group or of forming one. The subclass tells whether trying again can help. After
 * one, the contents of the failed call's output are undefined.
 */
public class DistributedException extends RuntimeException {
  /** Creates one with no cause. */
  public DistributedException(String message) {
    super(message);
  }

  /** Creates one with a cause. */
  public DistributedException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
