package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.ListenAddresses;

/** Forms a group from a list of hosts, on whichever wire its ranks share. */
public final class RingBackend {
  private RingBackend() {}

  /** See {@link Forming#group}. */
  public static Communicator form(
      GroupSettings settings,
      RingLayout layout,
      long previousGeneration,
      CallStatistics statistics) {

    Identity self = RingRendezvous.identity(settings, layout);
    return Forming.group(
        settings,
        waiting -> {
          Acceptor listener = Acceptor.open(ListenAddresses.of(layout), self, waiting, bytes -> {});
          return RingRendezvous.ofList(settings, layout, self, listener);
        },
        previousGeneration,
        statistics);
  }
}
