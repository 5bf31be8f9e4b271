package io.nuvec.distributed.cli;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.config.RingLayout;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.Optional;

/** Checks that this rank could listen where it must, and can name whom it dials. Dials nobody. */
final class AddressCheck {
  private final Report report;
  private final Report.Table table;
  private final boolean hasKey;

  AddressCheck(Report report, boolean hasKey) {
    this.report = report;
    this.hasKey = hasKey;
    table = report.table("addresses", "rank", "address", "state");
  }

  void check(RingLayout ring) {
    boolean listensOnLoopback = false;
    boolean dialsBeyondLoopback = false;
    for (int rank = 0; rank < ring.size(); rank++) {
      for (HostPort address : ring.hosts().get(rank)) {
        if (rank == ring.rank()) {
          listensOnLoopback |=
              checkOwn(rank, address).filter(InetAddress::isLoopbackAddress).isPresent();
        } else if (rank == ring.right()) {
          dialsBeyondLoopback |=
              checkDialled(rank, address).filter(ip -> !ip.isLoopbackAddress()).isPresent();
        } else {
          table.add(rank, address, address.isPlaceholder() ? "placeholder" : "not checked");
        }
      }
    }
    if (listensOnLoopback && dialsBeyondLoopback) {
      warnOfLoopback(ring.hosts().get(ring.rank()));
    }
  }

  void check(JacclLayout jaccl) {
    if (jaccl.rank() == 0) {
      checkOwn(0, jaccl.coordinator());
    } else {
      checkDialled(0, jaccl.coordinator());
    }
  }

  private Optional<InetAddress> checkOwn(int rank, HostPort address) {
    Optional<InetAddress> resolved = resolve(address);
    String prefix = "rank " + rank + " cannot listen on " + address;
    if (resolved.isEmpty()) {
      table.add(rank, address, "does not resolve");
      report.problem(
          prefix
              + ": the name does not resolve. Add it to DNS or /etc/hosts, or give an IP address.");
    } else if (bindFailure(resolved.get(), 0).isPresent()) {
      table.add(rank, address, "not local");
      report.problem(
          "%s: %s is not an address of this machine. Check the rank, or write 0.0.0.0 as its host on this rank alone."
              .formatted(prefix, resolved.get().getHostAddress()));
    } else {
      Optional<String> failure = bindFailure(resolved.get(), address.port());
      table.add(rank, address, failure.isEmpty() ? "local, free" : "local, not free");
      failure.ifPresent(
          why ->
              report.problem(
                  "%s (%s). Stop the process that has the port, or choose another above 1023."
                      .formatted(prefix, why)));
      if (!hasKey && !resolved.get().isLoopbackAddress()) {
        report.warn(
            "without a key, anyone who can reach %s can join the group. Set NUVEC_DISTRIBUTED_KEY alike on every rank."
                .formatted(address));
      }
    }
    return resolved;
  }

  private Optional<InetAddress> checkDialled(int rank, HostPort address) {
    Optional<InetAddress> resolved = resolve(address);
    table.add(
        rank,
        address,
        resolved.map(ip -> "resolves to " + ip.getHostAddress()).orElse("does not resolve"));
    if (resolved.isEmpty()) {
      report.warn(
          "the name in rank %s's address, %s, does not resolve. Forming waits for it; if that rank is up, check the name."
              .formatted(rank, address));
    }
    return resolved;
  }

  private void warnOfLoopback(List<HostPort> own) {
    report.warn(
        ("this rank listens on loopback, at %s, which other machines cannot reach. Give its network"
                + " address, and check /etc/hosts for a line such as 127.0.1.1.")
            .formatted(own));
  }

  private static Optional<InetAddress> resolve(HostPort address) {
    return Optional.ofNullable(new InetSocketAddress(address.host(), address.port()).getAddress());
  }

  /** Binds without listening, so that a neighbour that is dialling already is not misled. */
  private static Optional<String> bindFailure(InetAddress address, int port) {
    try (Socket socket = new Socket()) {
      socket.setReuseAddress(true);
      socket.bind(new InetSocketAddress(address, port));
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }
}
