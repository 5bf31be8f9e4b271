package io.nuvec.distributed.internal.monitor;

import java.time.Duration;

/** How a communicator that has ended parts from its peers. The defaults say nothing. */
interface ShutdownNotice {
  ShutdownNotice SILENT = new ShutdownNotice() {};

  /** How long a rank that leaves waits until its last bytes are safe. */
  default Duration patience() {
    return Duration.ofMillis(250);
  }

  /** Tells the peers of a failure, while a call may still be running. */
  default void announceFailure(Failure cause) {}

  /** Tells the peers that this rank leaves, once no call is running. */
  default void announceLeaving(Failure cause) {}

  /** Whether every peer has confirmed what was announced. */
  default boolean isConfirmed() {
    return true;
  }
}
