package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.GroupHealth.PeerState;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The further communicators of a root one. They end when it goes down, but sub-groups only when it
 * has ended: ranks that are done and leave must not cut off a sub-group that they are not in.
 */
final class Children {
  private final List<Child> children = new CopyOnWriteArrayList<>();

  /** Under the lock that {@link #end} takes, so that no child comes too late to be ended. */
  synchronized void add(Monitor monitor, RankMap ranks, Runnable start) {
    start.run();
    children.removeIf(child -> child.monitor().teardown.hasReached(Teardown.Stage.RELEASED));
    children.add(new Child(monitor, ranks));
  }

  void end(Failure down, @Nullable Failure ended) {
    List<Child> all;
    synchronized (this) {
      all = List.copyOf(children);
    }
    for (Child child : all) {
      RankMap subGroup = child.monitor().subGroup;
      Failure cause = subGroup == null ? down : ended;
      if (cause != null && child.monitor().ending() == null) {
        int blamed = child.ranks().rankOf(cause.rank());
        int rank = blamed < 0 ? child.ranks().rank() : blamed;
        child.monitor().endedByParent = true;
        Failure inherited =
            new Failure(cause.kind(), rank, cause.message(), cause.cause(), cause.memberId(), "");
        child.monitor().end(subGroup == null ? inherited : inherited.inheritedBySubGroup(subGroup));
      }
    }
  }

  /**
   * Whether a child is still up that has a leaver among its ranks. Ending it now could cut off a
   * call that the leaver has finished.
   *
   * @param mayYetHear whether a child that has had no goodbye may still get one. It never does if
   *     the leaver gave up forming it at the last moment.
   */
  boolean anyIsUpWith(IntPredicate hasLeft, boolean mayYetHear) {
    for (Child child : children) {
      for (int rank = 0;
          rank < child.ranks().size() && child.monitor().downCause() == null;
          rank++) {
        if (hasLeft.test(child.ranks().member(rank))
            && (mayYetHear || child.monitor().stateOf(rank) == PeerState.LEFT)) {
          return true;
        }
      }
    }
    return false;
  }

  long openSubGroups() {
    return children.stream()
        .map(Child::monitor)
        .filter(child -> child.subGroup != null)
        .filter(child -> !child.teardown.hasReached(Teardown.Stage.RELEASED))
        .count();
  }

  boolean allHaveReached(Teardown.Stage stage) {
    return children.stream().allMatch(child -> child.monitor().teardown.hasReached(stage));
  }

  private record Child(Monitor monitor, RankMap ranks) {}
}
