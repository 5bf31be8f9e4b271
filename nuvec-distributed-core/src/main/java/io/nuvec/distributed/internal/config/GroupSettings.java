package io.nuvec.distributed.internal.config;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The checked settings that both backends share. Every duration is positive and at most 100 years.
 *
 * @param groupId empty if there is none; at most 256 characters
 * @param insecure whether a rank with no key admits any address
 * @param appVersion null if there is none; 1 to 256 characters
 */
public record GroupSettings(
    Duration timeout,
    Duration formTimeout,
    Duration callTimeout,
    @Nullable Secret key,
    Encryption encryption,
    String groupId,
    WireChoice wire,
    boolean sharedMemory,
    boolean insecure,
    @Nullable String appVersion) {

  /** Which data links are encrypted. Shared memory never is. */
  public enum Encryption {
    NONE,
    /** TCP that leaves the host. This is the default without a key. */
    BETWEEN_HOSTS,
    /** All TCP, and RDMA. */
    ALL
  }

  /** The setting {@code wire}. It is never {@link #MLX} with a key or a group id. */
  public enum WireChoice {
    AUTO,
    MLX,
    NUVEC
  }
}
