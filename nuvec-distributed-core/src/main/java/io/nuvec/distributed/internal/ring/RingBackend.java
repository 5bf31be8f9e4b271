package io.nuvec.distributed.internal.ring;

import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.control.Identity;
import io.nuvec.distributed.internal.control.ListenAddresses;
import io.nuvec.distributed.internal.control.Listener;
import io.nuvec.distributed.internal.control.WireVersion;
import io.nuvec.distributed.internal.forming.Forming;
import io.nuvec.distributed.internal.group.FormedGroup;

/** Forms a group from a list of hosts, on whichever wire its ranks share. */
public final class RingBackend {
  private RingBackend() {}

  /** See {@link Forming#group}. */
  public static FormedGroup form(
      GroupSettings settings,
      RingLayout layout,
      long previousGeneration,
      CallStatistics statistics) {
    return form(settings, layout, WireVersion.NEWEST, previousGeneration, statistics);
  }

  /** As a release would whose newest wire version is that one. */
  public static FormedGroup form(
      GroupSettings settings,
      RingLayout layout,
      int newestVersion,
      long previousGeneration,
      CallStatistics statistics) {
    Identity self = RingRendezvous.identity(settings, layout).speakingUpTo(newestVersion);
    return Forming.group(
        settings,
        waiting -> {
          Listener listener = Listener.open(ListenAddresses.of(layout), self, waiting, bytes -> {});
          return RingRendezvous.ofList(settings, layout, self, listener);
        },
        previousGeneration,
        statistics);
  }
}
