package io.nuvec.distributed.internal.net;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The interface by which this machine reaches other networks, as Linux's routing tables give it.
 */
final class DefaultRoute {
  private DefaultRoute() {}

  /** Empty if there is no such route, and on other systems. */
  static Optional<String> interfaceName() {
    return ofIpv4().or(DefaultRoute::ofIpv6);
  }

  /** The columns are interface, destination, gateway, flags, two counts, metric and mask. */
  private static Optional<String> ofIpv4() {
    return routes("route")
        .filter(route -> route[1].matches("0+") && route[7].matches("0+") && !route[0].equals("*"))
        .min(
            Comparator.comparingLong(
                route -> Integer.toUnsignedLong((int) Long.parseLong(route[6]))))
        .map(route -> route[0]);
  }

  /**
   * Column 1 is the prefix's length, 5 the metric in hex, and 9 the interface. Routes that refuse
   * have lo.
   */
  private static Optional<String> ofIpv6() {
    return routes("ipv6_route")
        .filter(route -> route[1].equals("00") && !route[9].equals("lo"))
        .min(Comparator.comparing(route -> route[5]))
        .map(route -> route[9]);
  }

  private static Stream<String[]> routes(String table) {
    try {
      return Files.readAllLines(Path.of("/proc/net", table)).stream()
          .map(line -> line.strip().split("\\s+"))
          .filter(columns -> columns.length >= 10);
    } catch (IOException notLinux) {
      return Stream.empty();
    }
  }
}
