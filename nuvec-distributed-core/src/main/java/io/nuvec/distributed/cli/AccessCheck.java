package io.nuvec.distributed.cli;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.CoordinatorLayout;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.net.Access;
import io.nuvec.distributed.internal.net.AdvertisedAddress;
import io.nuvec.distributed.internal.rdma.JacclBackend;
import io.nuvec.distributed.internal.rdma.Platform;
import io.nuvec.distributed.internal.rendezvous.CoordinatorRendezvous;
import java.io.IOException;

/** Says who can join the group, and what is encrypted. */
final class AccessCheck {
  private AccessCheck() {}

  static void run(GroupSettings settings, Layout layout, Report report) {
    Report.Table table = report.table("access", "whoCanJoin", "encrypted");
    try {
      requireKey(settings, layout);
      table.add(whoCanJoin(settings, layout), whatIsEncrypted(settings, layout));
    } catch (DistributedConfigurationException e) {
      table.add("nobody, until a key is set", whatIsEncrypted(settings, layout));
      report.problem(e);
    }
  }

  private static void requireKey(GroupSettings settings, Layout layout) {
    if (layout instanceof JacclLayout jaccl) {
      JacclBackend.requireKey(settings, jaccl, Platform.current());
    } else if (layout instanceof CoordinatorLayout gathered) {
      Access.requireKeyBeyondLoopback(settings, CoordinatorRendezvous.WHAT, gathered.coordinator());
      try {
        AdvertisedAddress own = CoordinatorRendezvous.addressOf(gathered);
        Access.requireKeyBeyondLoopback(
            settings, CoordinatorRendezvous.WHAT, own.advertised(), own.listen());
      } catch (IOException noAddress) {
        // AddressCheck reports that.
      }
    }
  }

  private static String whoCanJoin(GroupSettings settings, Layout layout) {
    if (layout instanceof ElasticLayout) {
      return "whoever can read the store" + (settings.key() == null ? "" : " and has the key");
    } else if (settings.key() != null) {
      return "whoever has the key";
    } else if (layout instanceof JacclLayout && Platform.current().hasOnlyThunderbolt()) {
      return "any process on a machine at the end of a cable";
    } else if (settings.insecure()) {
      return "anyone who can reach this rank";
    }
    return "any process on this machine"
        + (layout instanceof RingLayout ? " or on a listed host" : "");
  }

  private static String whatIsEncrypted(GroupSettings settings, Layout layout) {
    if (settings.wire() == GroupSettings.WireChoice.MLX) {
      return "nothing";
    }
    return switch (settings.encryption()) {
      case NONE -> settings.key() == null ? "nothing" : "forming and heartbeats, but no data";
      case ALL -> "all TCP and RDMA, but not shared memory";
      case BETWEEN_HOSTS -> {
        if (layout instanceof JacclLayout) {
          yield "TCP between hosts, but not the data on RDMA";
        }
        boolean mayHaveMlx =
            settings.wire() == GroupSettings.WireChoice.AUTO && layout instanceof RingLayout;
        yield "TCP between hosts" + (mayHaveMlx ? ", unless the ring has an MLX rank" : "");
      }
    };
  }
}
