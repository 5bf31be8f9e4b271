package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.internal.collective.FunnelGroup;
import java.util.List;

/** One generation of a group, with what the registry and the starter need beyond the public API. */
public interface FormedGroup extends FunnelGroup {
  /** The id of the side group that every wire version has. */
  long FIRST_SIDE = 0;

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

  /**
   * Keeps a join from ending this generation, on any rank, until the returned action has run or
   * {@code call-timeout} has passed. Goodbyes and failures are not held up.
   *
   * @param onPending runs once a join waits for this, on any thread, and must not block
   */
  default Runnable deferChange(Runnable onPending) {
    return () -> {};
  }

  /**
   * Whether this thread runs work that was submitted to this generation or to a sub-group of it.
   */
  default boolean isServedByThisThread() {
    return false;
  }

  /** Once it is down, waits until no submitted call is still writing to its buffers. */
  default void awaitEndOfSubmittedCall() {}

  /** As {@link #close}, but later calls keep throwing the cause for which health was down. */
  void evict();

  /**
   * The last calls, oldest first, and then those that side groups have {@linkplain
   * SideGroup#listCalls listed}. Each is one line for people. Safe from any thread.
   */
  List<String> recentCalls();

  int wireVersion();

  /** False on the {@code mlx} wire. */
  boolean canOpenSide();

  /** Opens the {@linkplain #FIRST_SIDE first} side group, of all ranks. */
  SideGroup openSide();

  /**
   * Forms a <em>side group</em>: a further communicator of this generation, with links of its own.
   * It can fail without harm to this group or to other side groups, and ends when this group does.
   * Several may form at once, on threads of their own. An interrupt cancels forming. The calls of
   * all but the first count in the metrics.
   *
   * @param id tells it from others that are forming or open. Each of its ranks must ask for the
   *     same, in any order, and have closed its last side group of that id.
   * @param ranks this group's ranks that it has, in its own order
   * @throws io.nuvec.distributed.DistributedException if it does not form within {@code
   *     form-timeout}, or this group goes down
   * @throws UnsupportedOperationException if the wire or the topology does not allow it
   */
  SideGroup openSide(long id, List<Integer> ranks);
}
