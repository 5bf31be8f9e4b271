package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.ListenAddresses;
import io.nuvec.distributed.internal.util.MemberNames;
import java.util.Map;

/** Forms a group from a list of hosts, on whichever wire its ranks share. */
public final class RingBackend {
  private RingBackend() {}

  /** See {@link Forming#group}. */
  public static Communicator form(
      GroupSettings settings,
      RingLayout layout,
      long previousGeneration,
      CallStatistics statistics) {

    return Forming.group(
        settings, waiting -> open(settings, layout, waiting), previousGeneration, statistics);
  }

  public static Rendezvous open(GroupSettings settings, RingLayout layout, FormingWait waiting) {
    Map<String, String> terms =
        Map.of("the number of addresses a rank", Integer.toString(layout.addressesPerRank()));
    Identity self = new Identity(settings, layout, "ring", terms);
    Acceptor acceptor = Acceptor.open(ListenAddresses.of(layout), self, waiting, bytes -> {});
    return new RingRendezvous(
        settings, layout, MemberNames.RANKS, self, acceptor, 0, /* listed= */ true);
  }
}
