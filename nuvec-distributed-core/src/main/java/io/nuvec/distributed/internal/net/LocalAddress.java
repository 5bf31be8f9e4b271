package io.nuvec.distributed.internal.net;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** An address of one of this machine's network interfaces. */
public record LocalAddress(String interfaceName, InetAddress address) {
  /**
   * Those of the interfaces that are up: IPv4 first, then in the system's order of interfaces.
   * Link-local IPv6 is left out, since its scope means nothing on another machine.
   */
  public static List<LocalAddress> all() throws SocketException {
    List<LocalAddress> all = new ArrayList<>();
    for (NetworkInterface device :
        NetworkInterface.networkInterfaces()
            .sorted(Comparator.comparingInt(NetworkInterface::getIndex))
            .toList()) {
      if (isUp(device)) {
        device
            .inetAddresses()
            .filter(address -> address instanceof Inet4Address || !address.isLinkLocalAddress())
            .forEach(address -> all.add(new LocalAddress(device.getName(), address)));
      }
    }
    all.sort(Comparator.comparingInt(local -> local.address().getAddress().length));
    return all;
  }

  /** The address as text, without the scope that Java gives every IPv6 address of an interface. */
  public static String literal(InetAddress address) {
    return address.getHostAddress().replaceFirst("%.*", "");
  }

  @Override
  public String toString() {
    return literal(address) + " on " + interfaceName;
  }

  private static boolean isUp(NetworkInterface device) {
    try {
      return device.isUp();
    } catch (SocketException removedMeanwhile) {
      return false;
    }
  }
}
