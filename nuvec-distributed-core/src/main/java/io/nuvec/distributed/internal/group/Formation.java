package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.Collectives;
import io.nuvec.distributed.internal.node.RankMap;
import io.nuvec.distributed.internal.watch.Watch;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What forming hands over to become a communicator.
 *
 * @param watch owns the links, and has not been started
 * @param collectives the schedules of the wire, over the exchange of the watch
 * @param members in rank order
 * @param details for health: {@code backend} and whatever else the transport knows. The wire and
 *     the topology are added.
 * @param sides null where there can be no side group
 * @param parent null for a root communicator
 * @param release frees what the rendezvous holds, such as its listener, after the links are closed
 */
public record Formation(
    Watch watch,
    Collectives collectives,
    long generation,
    List<Member> members,
    Map<String, String> details,
    @Nullable SideGroups sides,
    @Nullable Parent parent,
    Runnable release) {

  /**
   * The root communicator that a side group ends with, and which of its ranks that has.
   *
   * @param splitFrom for a sub-group, the communicator in whose {@code split} it forms
   * @param counted whether its calls are the application's, and so count in the metrics
   */
  public record Parent(
      ConnectedGroup root, RankMap ranks, @Nullable Watch splitFrom, boolean counted) {
    public Watch watch() {
      return root.watch();
    }

    public boolean isSplit() {
      return splitFrom != null;
    }

    /** Without {@code splitFrom}, or a sub-group would keep all its closed ancestors in memory. */
    Parent afterForming() {
      return new Parent(root, ranks, null, counted);
    }

    /** Throws if forming is no use. In a split this thread is in a call, and has its duties. */
    public void checkAlive() {
      if (splitFrom != null) {
        splitFrom.checkAlive();
        splitFrom.admit();
      }
      watch().throwIfDown();
    }

    public CallStatistics statistics() {
      return counted
          ? watch().exchange().statistics().among(ranks.members())
          : new CallStatistics();
    }
  }
}
