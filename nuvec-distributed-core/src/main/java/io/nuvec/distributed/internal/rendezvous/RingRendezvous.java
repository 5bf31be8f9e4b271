package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import java.util.List;
import java.util.Map;

/**
 * Ranks that know their right neighbour's address meet by a {@link RollCall}. Any way of finding
 * peers that yields their addresses can end in one of these.
 *
 * @param join what the connections between neighbours say they are for
 * @param mayMeetMlx whether a neighbour could be an MLX process
 * @param onClose frees the listener, unless that outlives the group
 */
public record RingRendezvous(
    GroupSettings settings,
    RingLayout layout,
    Identity self,
    Acceptor listener,
    Purpose join,
    boolean mayMeetMlx,
    Runnable onClose)
    implements Rendezvous {

  /** What a rank of this layout says of itself in a greeting. */
  public static Identity identity(GroupSettings settings, RingLayout layout) {
    Map<String, String> terms =
        Map.of("the number of addresses a rank", Integer.toString(layout.addressesPerRank()));
    return new Identity(settings, layout, "ring", terms);
  }

  /**
   * For ranks that have found each other by other means, and so all run this library. The listener
   * stays the caller's.
   *
   * @param gathering the same on all of them, and different for any other set of ranks
   */
  public static RingRendezvous ofFoundRanks(
      GroupSettings settings, RingLayout layout, Identity self, Acceptor listener, long gathering) {
    Purpose join = new Purpose(Purpose.Role.JOIN, 0, gathering);
    return new RingRendezvous(settings, layout, self, listener, join, false, () -> {});
  }

  static RingRendezvous ofList(
      GroupSettings settings, RingLayout layout, Identity self, Acceptor listener) {
    Purpose join = new Purpose(Purpose.Role.JOIN, 0, 0);
    return new RingRendezvous(settings, layout, self, listener, join, true, listener::close);
  }

  @Override
  public Meeting meet(FormingWait waiting, long previousGeneration) {
    waiting.follow(listener);
    listener.keepUngreeted(mayMeetMlx);
    try (RollCall rollCall = new RollCall(this, waiting, previousGeneration)) {
      return rollCall.run();
    }
  }

  @Override
  public void close() {
    onClose.run();
  }

  /** The meeting of a ring in which every rank runs this library. It takes over the connections. */
  Meeting meeting(Roster roster, Connection left, Connection right) {
    listener.keepUngreeted(false);
    Transport transport = new SocketTransport(settings, self, listener, roster);
    Linker linker = transport.prepare(roster.everyone(), null);
    return new NodeMeeting(roster, List.of(left, right), transport, linker);
  }

  HostPort addressOf(int rank) {
    return layout.hosts().get(rank).get(0);
  }
}
