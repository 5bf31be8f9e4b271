package io.nuvec.distributed.internal.registry;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.internal.group.FormedGroup;

/**
 * Follows the default group of a {@link GroupCache}. The methods run in order under the cache's
 * lock, so they must neither block nor call the cache.
 */
public interface GroupObserver {
  /** This group has become the default. */
  default void formed(FormedGroup group) {}

  /** The default group has gone down. Called once for each group. */
  default void failed(FormedGroup group, DistributedException cause) {}

  /** The cache was closed. Nothing follows. */
  default void closed() {}
}
