package io.nuvec.distributed.internal.config;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** Finds a rank by this host's name, as in a StatefulSet, where pod app-2 is app-2.app:32323. */
final class HostNameRank {
  private static final Path LINUX_HOST_NAME = Path.of("/proc/sys/kernel/hostname");

  private HostNameRank() {}

  /** Empty if it cannot be found. */
  static String thisHost() {
    try {
      // getLocalHost also resolves the name, which fails in a pod that DNS does not know yet.
      return Files.isReadable(LINUX_HOST_NAME)
          ? Files.readString(LINUX_HOST_NAME).strip()
          : InetAddress.getLocalHost().getHostName();
    } catch (IOException e) {
      return "";
    }
  }

  static SettingValue find(RingHosts hosts, String hostName) {
    String name = UserText.lowerCase(hostName);
    List<Integer> matches =
        IntStream.range(0, hosts.ranks().size())
            .filter(rank -> isSameHost(hosts.ranks().get(rank).get(0).address().host(), name))
            .boxed()
            .toList();
    if (matches.size() != 1) {
      throw hosts
          .source()
          .error(
              "no rank is set, and %s this host's name, %s. Set %s (or MLX_RANK) to this"
                  + " process's position in the list, from 0 to %s. %s",
              matches.isEmpty() ? "no entry bears" : "ranks " + matches + " all bear",
              UserText.quote(hostName),
              Setting.RANK.property(),
              hosts.ranks().size() - 1,
              Setting.OR_RUN_ALONE);
    }
    return new SettingValue(
        Setting.RANK, matches.get(0).toString(), "this host's name, " + hostName);
  }

  /** One may carry more of the domain than the other, but a.east is not a.west. */
  private static boolean isSameHost(String entry, String name) {
    return entry.equals(name)
        || name.startsWith(entry + ".")
        || (entry.startsWith(name + ".") && !entry.matches("[0-9.]+"));
  }
}
