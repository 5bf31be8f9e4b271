package io.nuvec.distributed.internal.registry;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.internal.group.FormedGroup;

/**
 * Follows a {@link Lifecycle}. The methods run in order under its lock, so they must neither block
 * nor call the cache.
 */
public interface GroupObserver {
  /** This group has become the default. */
  default void formed(FormedGroup group) {}

  /** The default group has failed. Called once, and not for a group that was superseded. */
  default void failed(FormedGroup group, DistributedException cause) {}

  /** The cache was closed. Nothing follows. */
  default void closed() {}
}
