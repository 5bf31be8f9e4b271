package io.nuvec.distributed.internal.net;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/** An address of one of this machine's network interfaces. */
public record LocalAddress(String interfaceName, InetAddress address) {
  /**
   * The names that Docker, Podman, LXC, hypervisors and Kubernetes give to networks inside a host.
   */
  private static final Pattern INTERNAL =
      Pattern.compile(
          "docker\\d+|docker_gwbridge|br-\\p{XDigit}{12}|(podman|cni|cni-podman|lxcbr|lxdbr|incusbr|virbr|vboxnet|vmnet)\\d+"
              + "|bridge1\\d\\d|kube-(ipvs0|bridge)|nodelocaldns");

  /**
   * Those of the interfaces that are up: IPv4 first, and within a family the default route's
   * interface, then the rest in the system's order. Link-local IPv6 is left out, since its scope
   * means nothing on another machine.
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
    String main = DefaultRoute.interfaceName().orElse("");
    all.sort(
        Comparator.comparingInt((LocalAddress local) -> local.address().getAddress().length)
            .thenComparing(local -> !local.interfaceName().equals(main)));
    return all;
  }

  /**
   * Whether it leads only to this machine's containers or virtual machines. Other hosts often have
   * the same one.
   */
  boolean isInternal() {
    return INTERNAL.matcher(interfaceName).matches();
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
