package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.Member;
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

  /** The root communicator that a side group ends with, and which of its ranks that has. */
  public record Parent(Watch watch, RankMap ranks) {}
}
