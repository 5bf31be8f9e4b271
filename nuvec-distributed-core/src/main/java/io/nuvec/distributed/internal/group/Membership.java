package io.nuvec.distributed.internal.group;

import java.util.Map;

/** What an elastic group adds to the root communicator of one of its generations. */
public interface Membership {
  /** See {@link Communicator#memberSince}. */
  long since();

  /** Tells that rank's process from any other, also from a restart with the same member id. */
  long processOf(int rank);

  /** Whether that rank has said that it closes, be it after this generation ended. */
  boolean hasClosed(int rank);

  /** Whether a later generation has gone on without this process. */
  boolean wasDropped();

  /** For health, while the generation is up. */
  Map<String, String> details();

  /** See {@link Communicator#deferChange}. */
  Runnable deferChange(Runnable onPending);

  /** The application is closing a generation that is up. */
  void leave();

  /** The application is done with the generation, so it is not merely busy between calls. */
  void handedBack();
}
