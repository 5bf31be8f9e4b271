package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.util.MemberNames;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Ranks that know their right neighbour's address meet by a {@link RollCall}. Any way of finding
 * peers that yields their addresses can end in one of these.
 *
 * @param listId the same on all ranks, and different for any other set of ranks
 * @param listed whether the user listed the ranks. Only then may one be an MLX process, and only
 *     then does the acceptor end with the group.
 */
public record RingRendezvous(
    GroupSettings settings,
    RingLayout layout,
    MemberNames names,
    Identity self,
    Acceptor acceptor,
    long listId,
    boolean listed)
    implements Rendezvous {
  /** For ranks that have found each other by other means, and so all run this library. */
  public static RingRendezvous ofFoundRanks(
      GroupSettings settings,
      RingLayout layout,
      MemberNames names,
      Identity self,
      Acceptor acceptor,
      long listId) {
    return new RingRendezvous(settings, layout, names, self, acceptor, listId, false);
  }

  @Override
  public Communicator form(Forming forming) throws IOException {
    return form(forming, null);
  }

  /** The attempt also ends if the gathering that gave the addresses breaks up. */
  Communicator form(Forming forming, @Nullable Star gathering) throws IOException {
    forming.waiting().follow(acceptor);
    acceptor.keepUngreeted(listed);
    Roster roster;
    List<Connection> neighbours;
    try (RollCall rollCall = new RollCall(this, forming.waiting(), forming.previousGeneration())) {
      roster = rollCall.run(gathering);
      Wiring mlx = rollCall.mlxWiring();
      if (mlx != null) {
        return forming.startMlx(roster, mlx);
      }
      neighbours = rollCall.takeConnections();
    }
    acceptor.keepUngreeted(false);
    Transport transport = new SocketTransport(settings, self, acceptor, roster);
    return forming.linkRoot(
        roster, neighbours, transport, transport.prepare(roster.everyone(), null));
  }

  @Override
  public void close() {
    if (listed) {
      acceptor.close();
    }
  }

  /** What the connections between neighbours say they are for. */
  Purpose join() {
    return new Purpose(Purpose.Role.JOIN, 0, listId);
  }

  String ownName() {
    return names.of(layout.rank());
  }

  HostPort addressOf(int rank) {
    return layout.hosts().get(rank).get(0);
  }
}
