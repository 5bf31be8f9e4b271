package io.nuvec.distributed.internal.config;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Where a rank that is on no list of hosts listens, and which address it tells the others to dial:
 * {@code ring.listen} and {@code ring.advertise}, or their defaults.
 */
public final class OwnAddress {
  /** With neither setting. */
  public static final OwnAddress DEFAULT = new OwnAddress(null, null);

  private static final String EVERY_INTERFACE = "0.0.0.0";

  private final @Nullable Advertise advertise;
  private final @Nullable HostPort listen;

  /**
   * The two addresses. In {@code listen}, port 0 asks for a free port. In {@code advertised}, it
   * stands for the port that was bound: see {@link HostPort#orPort}.
   */
  public record Choice(HostPort listen, HostPort advertised) {}

  private OwnAddress(@Nullable Advertise advertise, @Nullable HostPort listen) {
    this.advertise = advertise;
    this.listen = listen;
  }

  static OwnAddress of(RawSettings raw) {
    return new OwnAddress(
        raw.find(Setting.RING_ADVERTISE).map(Advertise::parse).orElse(null),
        raw.find(Setting.RING_LISTEN).map(AddressParser::withOptionalPort).orElse(null));
  }

  /**
   * Looks at this machine's network as it is now. It may ask a name server, but sends nothing else.
   *
   * @param coordinator a rank that this one must reach, if one is known. By default the address
   *     that leads to it is advertised.
   * @throws IOException if a name, an interface or a route is not there, which may pass. The
   *     message is a clause that names the setting.
   */
  public Choice choose(@Nullable HostPort coordinator) throws IOException {
    return choose(coordinator, LocalAddress.all());
  }

  /** As {@link #choose}, for the rank that the others dial at an address which they were given. */
  public Choice chooseAt(HostPort known) throws IOException {
    List<LocalAddress> local = LocalAddress.all();
    String host =
        advertisedHost(local)
            .orElse(known.isWildcard() ? firstBeyondLoopback(local) : known.host());
    HostPort advertised = new HostPort(host, advertisedPort()).orPort(known.port());
    if (listen != null) {
      return new Choice(listen.orPort(known.port()), advertised);
    }
    // The others may know it by either address, and a name may stand for several.
    boolean oneAddress = host.equals(known.host()) && !isOwnNameOnLoopback(host);
    return new Choice(oneAddress ? known : new HostPort(EVERY_INTERFACE, known.port()), advertised);
  }

  Choice choose(@Nullable HostPort coordinator, List<LocalAddress> local) throws IOException {
    String host = advertisedHost(local).orElse(null);
    if (host == null) {
      host =
          listen == null || listen.isWildcard() ? defaultHost(coordinator, local) : listen.host();
    }
    HostPort bound = listen != null ? listen : new HostPort(hostToBind(host, local), 0);
    return new Choice(bound.orPort(advertisedPort()), new HostPort(host, advertisedPort()));
  }

  private int advertisedPort() {
    return advertise == null ? 0 : advertise.port();
  }

  private Optional<String> advertisedHost(List<LocalAddress> local) throws IOException {
    if (advertise == null) {
      return Optional.empty();
    }
    AddressBlock block = advertise.block();
    if (block == null) {
      return Optional.ofNullable(advertise.host())
          .map(
              host -> first(local, one -> one.interfaceName().equalsIgnoreCase(host)).orElse(host));
    }
    Optional<String> inBlock = first(local, one -> block.contains(one.address()));
    if (inBlock.isEmpty()) {
      throw new SocketException(
          "%s, but this machine has no address in that block, only %s"
              .formatted(advertise.source(), local));
    }
    return inBlock;
  }

  /** The advertised address if it is local. Otherwise something forwards it to this machine. */
  private String hostToBind(String advertised, List<LocalAddress> local) throws IOException {
    List<InetAddress> resolved;
    try {
      resolved = List.of(InetAddress.getAllByName(advertised));
    } catch (UnknownHostException e) {
      throw new UnknownHostException(
          "%s, which is neither a name that resolves nor an interface: this machine has %s"
              .formatted(advertise == null ? advertised : advertise.source(), local));
    }
    if (isOwnNameOnLoopback(advertised)) {
      return EVERY_INTERFACE;
    }
    return resolved.get(0).isLoopbackAddress() && isLiteralOrLocalhost(advertised)
        ? LocalAddress.literal(resolved.get(0))
        : first(
                local,
                one -> resolved.contains(one.address()) && !one.address().isLoopbackAddress())
            .orElse(EVERY_INTERFACE);
  }

  private static String defaultHost(@Nullable HostPort coordinator, List<LocalAddress> local)
      throws IOException {
    if (coordinator == null || isOwnNameOnLoopback(coordinator.host())) {
      return firstBeyondLoopback(local);
    }
    try {
      return routeTo(coordinator).orElseGet(() -> firstBeyondLoopback(local));
    } catch (UnknownHostException e) {
      throw new UnknownHostException(
          "the name of the coordinator, " + coordinator + ", does not resolve");
    }
  }

  /** Connecting a datagram socket makes the system choose a route, and sends nothing. */
  private static Optional<String> routeTo(HostPort peer) throws IOException {
    for (InetAddress address : InetAddress.getAllByName(peer.host())) {
      try (DatagramSocket probe = new DatagramSocket()) {
        probe.connect(new InetSocketAddress(address, peer.port()));
        if (!probe.getLocalAddress().isAnyLocalAddress()) {
          return Optional.of(LocalAddress.literal(probe.getLocalAddress()));
        }
      } catch (SocketException noRoute) {
        // Another of its addresses may have one.
      }
    }
    return Optional.empty();
  }

  /** Debian maps a host's own name to 127.0.1.1, though other hosts reach it by that name too. */
  private static boolean isOwnNameOnLoopback(String host) {
    try {
      return !isLiteralOrLocalhost(host)
          && Arrays.stream(InetAddress.getAllByName(host)).allMatch(InetAddress::isLoopbackAddress);
    } catch (UnknownHostException e) {
      return false;
    }
  }

  private static boolean isLiteralOrLocalhost(String host) {
    return host.equals("localhost") || AddressParser.literal(host).isPresent();
  }

  private static String firstBeyondLoopback(List<LocalAddress> local) {
    return first(
            local, one -> !one.address().isLoopbackAddress() && !one.address().isLinkLocalAddress())
        .or(() -> first(local, one -> !one.address().isLoopbackAddress()))
        .orElse("127.0.0.1");
  }

  private static Optional<String> first(List<LocalAddress> local, Predicate<LocalAddress> wanted) {
    return local.stream()
        .filter(wanted)
        .findFirst()
        .map(one -> LocalAddress.literal(one.address()));
  }
}
