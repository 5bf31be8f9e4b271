package io.nuvec.distributed.internal.engine;

import java.io.IOException;

/** Decides, for the thread in a call, when the call must end and with what. */
public interface Supervisor {
  /**
   * Throws if the group has failed or the thread was interrupted. Called often, so it is cheap.
   * Here and in {@link #checkWait}, the supervisor may itself write to and read ahead on any link:
   * the exchange holds no place in a link's window, and looks at the links again before it sleeps.
   */
  void checkAlive();

  /**
   * Called before each sleep of a call, and throws if waiting is no use.
   *
   * @param peer a rank that the call waits on
   * @param nanos how long no byte has moved, less any time for which this process was stopped
   */
  void checkWait(int peer, long nanos);

  /** A call that slept has moved again. */
  void resumed();

  RuntimeException linkBroke(int peer, IOException cause);

  /** The header from {@code peer} is not the expected one. */
  RuntimeException callsDiffer(int peer, Call theirs);
}
