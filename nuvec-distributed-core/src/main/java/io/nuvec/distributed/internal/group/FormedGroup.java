package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.internal.collective.FunnelGroup;
import java.util.List;

/** One generation of a group, with what the registry and the starter need beyond the public API. */
public interface FormedGroup extends FunnelGroup {
  /**
   * Runs the action once, when {@link #health} turns down for any reason, or at once if it has. It
   * may run on any thread, and must neither block nor close the group.
   */
  void whenDown(Runnable action);

  /** Runs the action once the group has ended and freed its links, or at once if it has. */
  void whenReleased(Runnable action);

  /**
   * Whether it is down only because members joined or left in good order, so that the next
   * generation takes its place. That is no failure. Settled before {@link #health} turns down.
   */
  default boolean isSuperseded() {
    return false;
  }

  /** As {@link #close}, but later calls keep throwing the cause for which health was down. */
  void evict();

  /** The last calls, oldest first, each as one line for people. Safe from any thread. */
  List<String> recentCalls();

  /** False on the {@code mlx} wire. */
  boolean canOpenSide();

  /**
   * Forms a group of the same ranks on links of its own. Every rank must call this, in any order,
   * and have closed its previous side group. The side group can fail without harm to this one, and
   * ends when this one does. An interrupt cancels forming.
   *
   * @throws io.nuvec.distributed.DistributedException if it does not form within {@code
   *     form-timeout}, or this group goes down
   */
  SideGroup openSide();
}
