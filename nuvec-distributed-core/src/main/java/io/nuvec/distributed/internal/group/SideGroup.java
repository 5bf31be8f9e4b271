package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.internal.collective.CallLog;
import io.nuvec.distributed.internal.collective.FunnelGroup;

/** A group whose ranks can sleep until one of them has work. See {@link FormedGroup#openSide}. */
public interface SideGroup extends FunnelGroup {
  /**
   * Sleeps, with no time limit, until {@link #wake} or until bytes of another rank's next call have
   * arrived. A rank that starts {@link #allGatherBytes} wakes every rank that answers in kind.
   *
   * @return true if bytes have arrived, false if only woken
   * @throws io.nuvec.distributed.DistributedException if the group is or goes down
   */
  boolean awaitActivity();

  /** Ends the current or the next {@link #awaitActivity}. Safe from any thread. */
  void wake();

  /**
   * Fails the group. Unless it has failed already, every rank's calls throw a {@link
   * io.nuvec.distributed.PeerFailedException} with this rank and exactly this message, cut to 4,000
   * characters. Safe from any thread.
   */
  void abort(String message);

  /** As {@code health().isUp()}, without the rest. */
  boolean isUp();

  CallLog callLog();

  /**
   * Adds the calls since the last time to the whole group's {@link FormedGroup#recentCalls}.
   *
   * @param caller who made them, such as {@code listener 'search'}
   */
  void listCalls(String caller);
}
