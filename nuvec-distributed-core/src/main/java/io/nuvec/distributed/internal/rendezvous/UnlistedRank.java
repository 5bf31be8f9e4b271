package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Access;
import io.nuvec.distributed.internal.net.AdvertisedAddress;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.util.MemberNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A rank of a ring that has no list of hosts. It listens before it tells anyone its address, and
 * holds that port until its group has ended.
 *
 * @param address what the others are to dial
 */
record UnlistedRank(GroupSettings settings, Identity self, Acceptor acceptor, HostPort address) {
  /**
   * @param backend as the greeting names it, so that ranks which look for each other in different
   *     ways are told so
   */
  static UnlistedRank listen(
      GroupSettings settings,
      Layout layout,
      String backend,
      AdvertisedAddress.Choice choice,
      FormingWait waiting) {
    Identity self = new Identity(settings, layout, backend, Map.of());
    AdvertisedAddress own = AdvertisedAddress.await(choice, waiting);
    Access.requireKeyBeyondLoopback(settings, "A " + backend, own.advertised(), own.listen());
    Acceptor acceptor = Acceptor.open(List.of(own.listen()), self, waiting, bytes -> {});
    acceptor.keepUngreeted(false);
    return new UnlistedRank(settings, self, acceptor, own.advertised().orPort(acceptor.port()));
  }

  /**
   * The rest of forming, once every rank's address is known.
   *
   * @param listId see {@link RingRendezvous}
   */
  RingRendezvous ringOf(List<HostPort> addresses, long listId) {
    Map<HostPort, Integer> owners = new HashMap<>();
    for (int rank = 0; rank < addresses.size(); rank++) {
      Integer earlier = owners.put(addresses.get(rank), rank);
      if (earlier != null) {
        throw new DistributedConfigurationException(
            "ranks %d and %d both advertise %s. Set nuvec.distributed.ring.advertise so that each has an address of its own."
                .formatted(earlier, rank, addresses.get(rank)));
      }
    }
    RingLayout layout = new RingLayout(self.rank(), addresses.stream().map(List::of).toList());
    return RingRendezvous.ofFoundRanks(settings, layout, MemberNames.RANKS, self, acceptor, listId);
  }
}
