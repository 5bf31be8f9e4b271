package io.nuvec.distributed.internal.watch;

import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.internal.node.Failure;
import io.nuvec.distributed.internal.node.RankMap;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntPredicate;

/** The further communicators of a root one. They end when it goes down. */
final class Children {
  private final List<Child> children = new CopyOnWriteArrayList<>();

  /** Under the lock that {@link #end} takes, so that no child comes too late to be ended. */
  synchronized void add(Watch watch, RankMap ranks, Runnable start) {
    start.run();
    children.removeIf(child -> child.watch().teardown.hasReached(Teardown.Stage.RELEASED));
    children.add(new Child(watch, ranks));
  }

  void end(Failure cause) {
    List<Child> all;
    synchronized (this) {
      all = List.copyOf(children);
    }
    for (Child child : all) {
      if (child.watch().ending() == null) {
        int blamed = child.ranks().rankOf(cause.rank());
        int rank = blamed < 0 ? child.ranks().rank() : blamed;
        child.watch().endedByParent = true;
        child.watch().end(new Failure(cause.kind(), rank, cause.message(), cause.cause()));
      }
    }
  }

  /**
   * Whether one has calls left that a leaver finished, or may yet hear that it has.
   *
   * @param mayYetHear false once a child that has had no goodbye never will, as the leaver gave up
   *     forming it at the last moment
   */
  boolean anyIsUpWith(IntPredicate hasLeft, boolean mayYetHear) {
    for (Child child : children) {
      for (int rank = 0; rank < child.ranks().size() && child.watch().downCause() == null; rank++) {
        if (hasLeft.test(child.ranks().member(rank))
            && (mayYetHear || child.watch().stateOf(rank) == PeerState.LEFT)) {
          return true;
        }
      }
    }
    return false;
  }

  boolean allHaveReached(Teardown.Stage stage) {
    return children.stream().allMatch(child -> child.watch().teardown.hasReached(stage));
  }

  private record Child(Watch watch, RankMap ranks) {}
}
