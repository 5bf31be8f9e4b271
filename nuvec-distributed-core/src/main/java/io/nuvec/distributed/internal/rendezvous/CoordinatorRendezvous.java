package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.CoordinatorLayout;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Access;
import io.nuvec.distributed.internal.net.AdvertisedAddress;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Purpose;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;

/**
 * Ranks tell rank 0 their addresses, get everyone's back, and form a ring from that list.
 *
 * <p>They stay connected to rank 0 until the ring is linked. A rank that restarts before then has a
 * new address, and the end of its connection sends all of them back for a new list.
 */
public final class CoordinatorRendezvous implements Rendezvous {
  /** For messages. */
  public static final String WHAT = "A ring with a coordinator";

  /** The index keeps these apart from the last rank's join of the ring, which rank 0 also holds. */
  private static final Purpose GATHERING = new Purpose(Purpose.Role.JOIN, 1, 0);

  private final CoordinatorLayout layout;
  private final UnlistedRank own;

  public CoordinatorRendezvous(
      GroupSettings settings, CoordinatorLayout layout, FormingWait waiting) {
    this.layout = layout;
    Access.requireKeyBeyondLoopback(settings, WHAT, layout.coordinator());
    AdvertisedAddress.Choice choice = () -> addressOf(layout);
    own = UnlistedRank.listen(settings, layout, "ring with a coordinator", choice, waiting);
  }

  /** Where that rank would listen, and what it would advertise. */
  public static AdvertisedAddress addressOf(CoordinatorLayout layout) throws IOException {
    return layout.rank() == 0
        ? AdvertisedAddress.ofCoordinator(layout.ownAddress(), layout.coordinator())
        : AdvertisedAddress.choose(layout.ownAddress(), layout.coordinator());
  }

  @Override
  public Communicator form(Forming forming) throws IOException {
    // Rank 0's own setting for its address may be of no use to others, who have dialled it already.
    boolean asDialled = layout.rank() == 0 && own.address().equals(layout.coordinator());
    try (Star star =
        Star.of(own.self(), own.acceptor(), GATHERING, layout.coordinator(), forming.waiting())) {
      Roster gathered = star.gather(forming.previousGeneration(), asDialled ? null : own.address());
      List<HostPort> addresses = gathered.addresses().stream().flatMap(List::stream).toList();
      if (addresses.size() != layout.size()) {
        throw new ProtocolException("a rank joined without an address");
      }
      return own.ringOf(addresses, gathered.session()).form(forming, star);
    }
  }

  @Override
  public void close() {
    own.acceptor().close();
  }
}
