package io.nuvec.distributed;

import org.jspecify.annotations.Nullable;

/**
 * A live rank did not make the call within {@code call-timeout}. The group has failed, and a new
 * one can form.
 */
public final class CallTimeoutException extends DistributedException {
  /** Creates one with no cause. */
  public CallTimeoutException(String message) {
    super(message);
  }

  /** Creates one with a cause. */
  public CallTimeoutException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
