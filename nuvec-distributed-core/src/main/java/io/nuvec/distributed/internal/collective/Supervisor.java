package io.nuvec.distributed.internal.collective;

import java.io.IOException;

/** Decides, for the thread in a call, when the call must end and with what. */
public interface Supervisor {
  /** Throws if the group has failed or the thread was interrupted. Called often, so it is cheap. */
  void checkAlive();

  /**
   * Called before each sleep of a call, and throws if waiting is no use.
   *
   * @param peer a rank that the call waits on
   * @param nanos how long no byte has moved
   */
  void checkWait(int peer, long nanos);

  /** A call that slept has moved again. */
  void resumed();

  RuntimeException linkBroke(int peer, IOException cause);

  /** The header from {@code peer} is not the expected one. */
  RuntimeException callsDiffer(int peer, Call theirs);
}
