package io.nuvec.distributed.cli;

import io.nuvec.distributed.internal.config.CoordinatorLayout;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.net.AddressException;
import io.nuvec.distributed.internal.net.Addresses;
import io.nuvec.distributed.internal.net.AdvertisedAddress;
import io.nuvec.distributed.internal.net.FreePorts;
import io.nuvec.distributed.internal.net.ListenAddresses;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.rendezvous.CoordinatorRendezvous;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;

/** Checks that this rank could listen where it must, and can name whom it dials. Dials nobody. */
final class AddressCheck {
  private final Report report;
  private final Report.Table table;

  AddressCheck(Report report) {
    this.report = report;

    table = report.table("addresses", "rank", "address", "state");
  }

  void check(RingLayout ring) {
    List<InetAddress> own = new ArrayList<>();
    List<InetAddress> dialled = new ArrayList<>();
    for (int rank = 0; rank < ring.size(); rank++) {
      if (rank == ring.rank()) {
        ListenAddresses.of(ring).forEach(address -> own.addAll(checkOwn(ring.rank(), address)));
      } else if (rank == ring.right()) {
        ring.hosts().get(rank).forEach(one -> dialled.addAll(checkDialled(ring.right(), one)));
      } else {
        for (HostPort address : ring.hosts().get(rank)) {
          table.add(rank, address, address.isPlaceholder() ? "placeholder" : "not checked");
        }
      }
    }
    if (!own.isEmpty() && isLoopback(own) && !isLoopback(dialled)) {
      report.warn(
          "this rank listens on loopback, at %s, which other machines cannot reach. Give its network address."
              .formatted(ring.listenAddresses()));
    }
  }

  void check(JacclLayout jaccl) {
    if (jaccl.rank() == 0) {
      checkOwn(0, ListenAddresses.ofCoordinator(jaccl.coordinator()));
    } else {
      checkDialled(0, jaccl.coordinator());
    }
  }

  void check(CoordinatorLayout layout) {
    if (layout.rank() != 0 && checkDialled(0, layout.coordinator()).isEmpty()) {
      // Its own address depends on the route to the coordinator.
      return;
    }
    checkAdvertised(layout.rank(), () -> CoordinatorRendezvous.addressOf(layout));
  }

  void check(ElasticLayout layout) {
    checkAdvertised(layout.rank(), () -> AdvertisedAddress.choose(layout.ownAddress(), null));
  }

  private void checkAdvertised(int rank, AdvertisedAddress.Choice choice) {
    try {
      AdvertisedAddress own = choice.make();
      checkOwn(rank, own.listen());
      HostPort advertised = own.advertised().orPort(own.listen().port());
      if (!advertised.isWildcard()) {
        table.add(
            rank,
            advertised,
            advertised.port() == 0 ? "advertised, with a free port" : "advertised");
      }
    } catch (IOException e) {
      report.problem(
          "this process finds no address to advertise: %s. Set nuvec.distributed.ring.advertise to one of this machine's."
              .formatted(e.getMessage()));
    }
  }

  /** Returns the addresses that the rank would listen on. */
  private List<InetAddress> checkOwn(int rank, HostPort address) {
    String what = "rank " + rank + " cannot listen on " + address;
    List<InetAddress> local;
    try {
      local = ListenAddresses.localAddresses(address);
    } catch (AddressException e) {
      table.add(rank, address, e.isPermanent() ? "not usable" : "not local");
      report.problem(e.explain(what));
      return List.of();
    } catch (IOException e) {
      table.add(rank, address, "does not resolve");
      report.problem(
          "%s: %s. Add it to DNS or /etc/hosts, or give an IP address."
              .formatted(what, Sockets.reason(e)));
      return List.of();
    }
    List<InetAddress> taken =
        local.stream()
            .filter(one -> FreePorts.whyNotFree(one, address.port()).isPresent())
            .toList();
    table.add(rank, address, taken.isEmpty() ? "local, free" : "local, not free");
    taken.forEach(one -> report.problem(ListenAddresses.portIsTaken(address, one).explain(what)));

    return local;
  }

  /** Returns the addresses that the rank would dial. */
  private List<InetAddress> checkDialled(int rank, HostPort address) {
    try {
      List<InetAddress> resolved = Addresses.resolve(address.host());
      if (!Addresses.anyHasRoute(resolved)) {
        report.warn(
            "this machine has no route to rank %d at %s. Forming waits for one; check the address and the interfaces."
                .formatted(rank, Addresses.describe(resolved)));
      }
      table.add(rank, address, "resolves to " + Addresses.describe(resolved));
      return resolved;
    } catch (AddressException e) {
      table.add(rank, address, "not usable");
      report.problem(e.explain("this rank cannot dial rank " + rank + " at " + address));
    } catch (IOException e) {
      table.add(rank, address, "does not resolve");
      report.warn(
          "in rank %d's address, %s, %s. Forming waits for it; if that rank is up, check the name."
              .formatted(rank, address, Sockets.reason(e)));
    }
    return List.of();
  }

  private static boolean isLoopback(List<InetAddress> addresses) {
    return addresses.stream().allMatch(InetAddress::isLoopbackAddress);
  }
}
