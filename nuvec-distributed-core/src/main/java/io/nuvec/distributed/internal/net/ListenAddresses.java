package io.nuvec.distributed.internal.net;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.RingLayout;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Decides where a rank listens.
 *
 * <p>Debian and Ubuntu map a machine's own name to 127.0.1.1, while other machines know that name
 * by an address that this one cannot learn. Such a rank has to listen on all interfaces.
 */
public final class ListenAddresses {
  /** What every error about a rank's own address ends with. */
  private static final String WHERE_SET =
      " in nuvec.distributed.ring.hosts, the hostfile (MLX_HOSTFILE) or whichever setting gives"
          + " it: ring.coordinator, ring.listen, ring.advertise or jaccl.coordinator";

  private ListenAddresses() {}

  /** One for each of the rank's entries in the list. */
  public static List<HostPort> of(RingLayout ring) {
    return ring.listenAddresses().stream()
        .map(
            own ->
                ring.listen() == null && isNameOfLoopback(own) && hasPeerElsewhere(ring)
                    ? onAllInterfaces(own)
                    : own)
        .toList();
  }

  /** A coordinator does not know where its peers are, unless they call it {@code localhost}. */
  public static HostPort ofCoordinator(HostPort own) {
    return isOwnNameOnLoopback(own) ? onAllInterfaces(own) : own;
  }

  /** Whether only this machine takes the name for loopback, which all do for {@code localhost}. */
  static boolean isOwnNameOnLoopback(HostPort address) {
    return !address.host().equalsIgnoreCase("localhost") && isNameOfLoopback(address);
  }

  /**
   * Those addresses of a rank's own host that are this machine's.
   *
   * @throws AddressException if there is none
   */
  public static List<InetAddress> localAddresses(HostPort own) throws IOException {
    List<InetAddress> all = Addresses.resolve(own.host());
    List<InetAddress> local = new ArrayList<>();
    for (InetAddress address : all) {
      if (Addresses.isLocal(address)) {
        local.add(address);
      }
    }
    if (local.isEmpty()) {
      throw AddressException.forNow(
          "this machine does not have the address " + Addresses.describe(all),
          "If this rank of a ring is in a container or behind a NAT, set"
              + " nuvec.distributed.ring.listen=0.0.0.0. Otherwise check this process's rank, and"
              + " give that rank an address of this machine"
              + WHERE_SET);
    }
    return local;
  }

  /** For a bind that was refused although the address is this machine's. */
  public static AddressException portIsTaken(HostPort own, InetAddress address) {
    String where = Addresses.isLiteral(own.host()) ? "" : " at " + address.getHostAddress();
    return own.port() < 1024
        ? AddressException.forNow(
            "address already in use" + where + ", or the port needs privileges",
            "Stop the process that holds the port, or give this rank one above 1023" + WHERE_SET)
        : AddressException.forNow(
            "address already in use" + where,
            "Stop the process that holds the port, or give this rank another" + WHERE_SET);
  }

  private static HostPort onAllInterfaces(HostPort own) {
    return new HostPort("0.0.0.0", own.port());
  }

  private static boolean isNameOfLoopback(HostPort own) {
    try {
      return !Addresses.isLiteral(own.host())
          && localAddresses(own).stream().allMatch(InetAddress::isLoopbackAddress);
    } catch (IOException e) {
      // Binding will meet the same failure, and report it.
      return false;
    }
  }

  private static boolean hasPeerElsewhere(RingLayout ring) {
    return IntStream.range(0, ring.size())
        .filter(rank -> rank != ring.rank())
        .mapToObj(ring.hosts()::get)
        .flatMap(List::stream)
        .anyMatch(peer -> !peer.isPlaceholder() && isElsewhere(peer));
  }

  /** A name that does not resolve yet is taken for another machine's. */
  private static boolean isElsewhere(HostPort peer) {
    try {
      localAddresses(peer);
      return false;
    } catch (IOException e) {
      return true;
    }
  }
}
