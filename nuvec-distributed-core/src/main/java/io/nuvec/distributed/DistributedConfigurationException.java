package io.nuvec.distributed;

import org.jspecify.annotations.Nullable;

/**
 * A setting or file is wrong, or differs between ranks. Retrying does not help until it changes.
 */
public final class DistributedConfigurationException extends DistributedException {
  /** Creates one with no cause. */
  public DistributedConfigurationException(String message) {
    super(message);
  }

  /** Creates one with a cause. */
  public DistributedConfigurationException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
