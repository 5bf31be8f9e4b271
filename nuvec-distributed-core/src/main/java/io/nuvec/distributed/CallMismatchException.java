package io.nuvec.distributed;

import org.jspecify.annotations.Nullable;

/**
 * Ranks made different calls, or calls that could only wait for each other. The group has failed,
 * and the same program would fail a new one.
 */
public final class CallMismatchException extends DistributedException {
  /** Creates one with no cause. */
  public CallMismatchException(String message) {
    super(message);
  }

  /** Creates one with a cause. */
  public CallMismatchException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
