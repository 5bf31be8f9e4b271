package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.internal.group.Communicator;

/**
 * Follows a registry's default group. The methods run in order under its lock, so they must neither
 * block nor call the registry.
 */
public interface GroupObserver {
  /** This group has become the default. */
  default void formed(Communicator group) {}

  /** The default group has failed. Called once, and not for a group that was superseded. */
  default void failed(Communicator group, DistributedException cause) {}

  /** The registry was closed. Nothing follows. */
  default void closed() {}
}
