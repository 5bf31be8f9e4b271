package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.config.AddressBlock;
import io.nuvec.distributed.internal.config.Advertise;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.OwnAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Where a rank that is on no list of hosts listens, and what it tells the others to dial. Choosing
 * may ask a name server, but sends nothing else.
 *
 * @param listen port 0 asks for a free port
 * @param advertised port 0 stands for the port that was bound: see {@link HostPort#orPort}
 */
public record AdvertisedAddress(HostPort listen, HostPort advertised) {
  private static final String EVERY_INTERFACE = "0.0.0.0";

  /** One attempt at choosing. Its failure may pass, and its message is a clause. */
  public interface Choice {
    AdvertisedAddress make() throws IOException;
  }

  /** Tries until forming is out of time, since a name or an interface may come up late. */
  public static AdvertisedAddress await(Choice choice, FormingWait waiting) {
    while (true) {
      try {
        return choice.make();
      } catch (IOException e) {
        waiting.pause(
            () ->
                new WaitReason(
                    "this process found no address to advertise",
                    String.valueOf(e.getMessage()),
                    "Correct that, set nuvec.distributed.ring.advertise to an address of this machine"));
      }
    }
  }

  /**
   * Chooses by this machine's network as it is now.
   *
   * @param coordinator a rank that this one must reach, if one is known. By default the address
   *     that leads to it is advertised.
   */
  public static AdvertisedAddress choose(OwnAddress own, @Nullable HostPort coordinator)
      throws IOException {
    return choose(own, coordinator, LocalAddress.all());
  }

  /**
   * For rank 0, which the others know by the coordinator's address. It has that one port. It
   * advertises that same address, unless {@code ring.advertise} names another host and no port.
   */
  public static AdvertisedAddress ofCoordinator(OwnAddress own, HostPort coordinator)
      throws IOException {
    Advertise advertise = own.advertise();
    String host =
        advertise == null || advertise.port() != 0
            ? coordinator.host()
            : advertisedHost(advertise, LocalAddress.all()).orElseThrow();
    HostPort advertised = new HostPort(host, coordinator.port());
    HostPort listen = own.listen();
    if (listen == null) {
      listen =
          advertised.equals(coordinator)
              ? ListenAddresses.ofCoordinator(coordinator)
              : new HostPort(EVERY_INTERFACE, 0);
    }
    return new AdvertisedAddress(listen.orPort(coordinator.port()), advertised);
  }

  static AdvertisedAddress choose(
      OwnAddress own, @Nullable HostPort coordinator, List<LocalAddress> local) throws IOException {
    Advertise advertise = own.advertise();
    HostPort listen = own.listen();
    int port = advertise == null ? 0 : advertise.port();
    String host = advertise == null ? null : advertisedHost(advertise, local).orElse(null);
    if (host == null) {
      host =
          listen == null || listen.isWildcard() ? defaultHost(coordinator, local) : listen.host();
    } else if (listen == null) {
      listen = new HostPort(hostToBind(host, Objects.requireNonNull(advertise), local), 0);
    }
    HostPort advertised = new HostPort(host, port);
    return new AdvertisedAddress(listen == null ? advertised : listen.orPort(port), advertised);
  }

  /** Empty if the setting gives only a port. */
  private static Optional<String> advertisedHost(Advertise advertise, List<LocalAddress> local)
      throws IOException {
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

  /** The advertised host if it is local. Otherwise something forwards it to this machine. */
  private static String hostToBind(String advertised, Advertise setting, List<LocalAddress> local)
      throws IOException {
    List<InetAddress> resolved;
    try {
      resolved = Addresses.resolve(advertised);
    } catch (UnknownHostException e) {
      throw new UnknownHostException(
          "%s, which is neither a name that resolves nor an interface: this machine has %s"
              .formatted(setting.source(), local));
    }
    boolean isLocal =
        resolved.stream().anyMatch(InetAddress::isLoopbackAddress)
            || local.stream().anyMatch(one -> resolved.contains(one.address()));
    return isLocal && !isOwnNameOnLoopback(advertised) ? advertised : EVERY_INTERFACE;
  }

  private static String defaultHost(@Nullable HostPort coordinator, List<LocalAddress> local)
      throws IOException {
    Predicate<LocalAddress> reachable =
        one -> !one.address().isLoopbackAddress() && !one.isInternal();
    return routeTo(coordinator, local)
        .map(LocalAddress::literal)
        .or(() -> first(local, reachable.and(one -> !one.address().isLinkLocalAddress())))
        .or(() -> first(local, reachable))
        .orElse("127.0.0.1");
  }

  /**
   * A record may name a leader at the address of Docker's bridge, which every host takes for its
   * own.
   */
  private static Optional<InetAddress> routeTo(
      @Nullable HostPort coordinator, List<LocalAddress> local) throws IOException {
    if (coordinator == null || isOwnNameOnLoopback(coordinator.host())) {
      return Optional.empty();
    }
    List<InetAddress> targets = Addresses.resolve(coordinator.host());
    if (local.stream().anyMatch(one -> one.isInternal() && targets.contains(one.address()))) {
      return Optional.empty();
    }
    return Addresses.routeTo(targets).filter(address -> !address.isAnyLocalAddress());
  }

  private static boolean isOwnNameOnLoopback(String host) {
    return ListenAddresses.isOwnNameOnLoopback(new HostPort(host, 0));
  }

  private static Optional<String> first(List<LocalAddress> local, Predicate<LocalAddress> wanted) {
    return local.stream()
        .filter(wanted)
        .findFirst()
        .map(one -> LocalAddress.literal(one.address()));
  }
}
