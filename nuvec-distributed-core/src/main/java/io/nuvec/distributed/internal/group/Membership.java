package io.nuvec.distributed.internal.group;

import java.util.Map;

/** What an elastic group adds to the root communicator of one of its generations. */
public interface Membership {
  /** See {@link Communicator#memberSince}. */
  long since();

  /** For health, while the generation is up. */
  Map<String, String> details();

  /** See {@link Communicator#deferChange}. */
  Runnable deferChange(Runnable onPending);

  /** The application is closing a generation that is up. */
  void leave();

  /** The application is done with the generation, so it is not merely busy between calls. */
  void handedBack();
}
