package io.nuvec.distributed.internal.group;

import java.time.Duration;

/** The generations that the owner of a root communicator goes on to, through {@code current}. */
public interface Successors {
  /** The newest if it is up, or else the next, which forms only because of this call. */
  Communicator await(Duration wait);

  /** The owner is done: closes the newest, and gives up on one that is forming. */
  void close();
}
