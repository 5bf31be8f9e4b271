package io.nuvec.distributed.internal.config;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The checked settings that both backends share. Every duration is positive and at most 100 years.
 *
 * @param groupId empty if there is none; at most 256 characters
 */
public record GroupSettings(
    Duration timeout,
    Duration formTimeout,
    Duration callTimeout,
    @Nullable Secret key,
    Encryption encryption,
    String groupId,
    WireChoice wire,
    boolean sharedMemory) {

  /** Which data links are sealed. Without a key it is {@link #NONE}. */
  public enum Encryption {
    NONE,
    TCP,
    ALL
  }

  /** The setting {@code wire}. It is never {@link #MLX} with a key or a group id. */
  public enum WireChoice {
    AUTO,
    MLX,
    NUVEC
  }
}
