package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Listener;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.net.WireVersion;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Ranks that know their right neighbour's address meet by a {@link RollCall}. Any way of finding
 * peers that yields their addresses can end in one of these.
 *
 * @param join what the connections between neighbours say they are for
 * @param newestVersion the newest wire version that this rank offers
 * @param mayMeetMlx whether a neighbour could be an MLX process
 * @param parent for a side group of wire version 1, the links of its main group
 * @param onClose frees the listener, unless that outlives the group
 */
public record RingRendezvous(
    GroupSettings settings,
    RingLayout layout,
    Identity self,
    Listener listener,
    Purpose join,
    int newestVersion,
    boolean mayMeetMlx,
    @Nullable Wiring parent,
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
      GroupSettings settings, RingLayout layout, Identity self, Listener listener, long gathering) {
    Purpose join = new Purpose(Purpose.Role.JOIN, false, 0, gathering);
    return new RingRendezvous(
        settings, layout, self, listener, join, self.newestVersion(), false, null, () -> {});
  }

  static RingRendezvous ofList(
      GroupSettings settings, RingLayout layout, Identity self, Listener listener) {
    Purpose join = new Purpose(Purpose.Role.JOIN, false, 0, 0);
    return new RingRendezvous(
        settings, layout, self, listener, join, self.newestVersion(), true, null, listener::close);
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
    Linker linker = transport.prepare(roster.everyone(), parent);
    return Version1Meeting.ifAgreed(
        new NodeMeeting(roster, List.of(left, right), transport, linker),
        waiting -> new RingVotes(roster, left, right, waiting),
        (sideJoin, main) ->
            new RingRendezvous(
                settings,
                layout,
                self,
                listener,
                sideJoin,
                WireVersion.FIRST,
                false,
                main,
                () -> {}));
  }

  HostPort addressOf(int rank) {
    return layout.hosts().get(rank).get(0);
  }
}
