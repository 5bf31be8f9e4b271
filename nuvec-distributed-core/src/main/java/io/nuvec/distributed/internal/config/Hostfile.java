package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.internal.config.RingHosts.ListedAddress;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads a hostfile: MLX's lists of addresses, a flat list of them, an {@link MpiHostfile} or an
 * {@link MlxLaunchFile}.
 */
final class Hostfile {
  private static final String EXAMPLE = "[[\"10.0.0.1:32323\"], [\"10.0.0.2:32323\"]]";
  private static final String USE_AS_DEVICE_FILE =
      "If this is JACCL's device file, give it as " + Setting.JACCL_DEVICES.property();

  private int nextLauncherPort = MlxLaunchFile.FIRST_PORT;

  private Hostfile() {}

  static RingHosts read(SettingValue file) {
    String text = TextFile.read(file);
    // What mlx.launch -n 1 writes. A file of no bytes is more likely half-written, and is refused.
    if (!text.isEmpty() && text.isBlank()) {
      return new RingHosts(file, List.of(List.of()));
    }
    if (MpiHostfile.recognizes(text)) {
      return MpiHostfile.read(file, text);
    }
    List<JsonValue> ranks = MlxLaunchFile.ranksOf(LenientJson.parse(file, text, EXAMPLE), EXAMPLE);
    Hostfile reader = new Hostfile();
    List<List<ListedAddress>> entries = new ArrayList<>();
    for (JsonValue rank : ranks) {
      // In ["a:1", ["b:1"]] or the like, nobody can tell where one rank's addresses end.
      if (rank.kind() != ranks.get(0).kind() && !rank.isNull()) {
        throw rank.error(
            "rank %s is %s, but rank 0 is %s. Write every rank alike, as in %s.",
            entries.size(), rank.described(), ranks.get(0).described(), EXAMPLE);
      }
      entries.add(reader.entriesOf(rank, entries.size()));
    }
    // Most likely two ranks, each of which would quietly be a group of one.
    if (entries.size() == 1 && entries.get(0).size() > 1 && ranks.get(0).isList()) {
      throw ranks
          .get(0)
          .error(
              "it lists one rank with several addresses. Give each rank a list of its own, as in %s.",
              EXAMPLE);
    }
    return new RingHosts(file, entries);
  }

  private List<ListedAddress> entriesOf(JsonValue value, int rank) {
    List<JsonValue> items = value.isObject() ? ipsOf(value, rank) : value.asList();
    if (items.isEmpty()) {
      throw value.error("rank " + rank + " has no address. Give it a \"host:port\".");
    }
    if (items.size() > Limits.ADDRESSES_PER_RANK) {
      throw value.error(
          "rank %s has %s addresses, and the limit is %s. Give each rank a list of its own.",
          rank, items.size(), Limits.ADDRESSES_PER_RANK);
    }
    List<ListedAddress> entries = new ArrayList<>();
    for (JsonValue item : items) {
      if (!item.isString()) {
        throw item.error(
            "rank %s has %s where an address belongs. Write it as in %s.%s",
            rank, item.described(), EXAMPLE, item.isNull() ? " " + USE_AS_DEVICE_FILE + "." : "");
      }
      HostPort address =
          value.isObject() ? withNextPort(item) : AddressParser.parse(item.text(), item);
      entries.add(new ListedAddress(address, item));
    }
    return entries;
  }

  /** Ports as the launcher gives them out, so that these ranks agree with those that it starts. */
  private HostPort withNextPort(JsonValue ip) {
    if (AddressParser.hasPort(UserText.strip(ip.text()))) {
      throw ip.error(
          "%s has a port, but those for \"ips\" are given out from %s. Remove it, or write %s.",
          ip.described(), MlxLaunchFile.FIRST_PORT, EXAMPLE);
    }
    return new HostPort(AddressParser.host(ip.text(), ip), nextLauncherPort++);
  }

  private static List<JsonValue> ipsOf(JsonValue host, int rank) {
    boolean hasDevices = MlxLaunchFile.listOf(host, "rdma").isPresent();
    return MlxLaunchFile.listOf(host, "ips")
        .orElseThrow(
            () ->
                host.error(
                    "rank %s has no \"ips\", which a ring needs. Add \"ips\": [\"10.0.0.1\"].%s",
                    rank, hasDevices ? " " + USE_AS_DEVICE_FILE + "." : ""));
  }
}
