package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.internal.config.RingHosts.Entry;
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
    List<JsonValue> ranks = MlxLaunchFile.ranksOf(JsonValue.parse(file, text, EXAMPLE), EXAMPLE);
    Hostfile reader = new Hostfile();
    List<List<Entry>> entries = new ArrayList<>();
    for (JsonValue rank : ranks) {
      // In ["a:1", ["b:1"]] or the like, nobody can tell where one rank's addresses end.
      if (rank.kind() != ranks.get(0).kind() && !rank.isNull()) {
        throw rank.location()
            .error(
                "rank %s is %s, but rank 0 is %s. Write every rank alike, as in %s."
                    .formatted(
                        entries.size(), rank.described(), ranks.get(0).described(), EXAMPLE));
      }
      entries.add(reader.entriesOf(rank, entries.size()));
    }
    // Most likely two ranks, each of which would quietly be a group of one.
    if (entries.size() == 1 && entries.get(0).size() > 1 && ranks.get(0).isList()) {
      throw ranks
          .get(0)
          .location()
          .error(
              "it lists one rank with several addresses. Give each rank a list of its own, as in %s."
                  .formatted(EXAMPLE));
    }
    return new RingHosts(file, entries);
  }

  private List<Entry> entriesOf(JsonValue value, int rank) {
    List<JsonValue> items = value.isObject() ? ipsOf(value, rank) : value.asList();
    if (items.isEmpty()) {
      throw value.location().error("rank " + rank + " has no address. Give it a \"host:port\".");
    }
    if (items.size() > Limits.ADDRESSES_PER_RANK) {
      throw value
          .location()
          .error(
              "rank %s has %s addresses, and the limit is %s. Give each rank a list of its own."
                  .formatted(rank, items.size(), Limits.ADDRESSES_PER_RANK));
    }
    List<Entry> entries = new ArrayList<>();
    for (JsonValue item : items) {
      if (!item.isString()) {
        throw item.location()
            .error(
                "rank %s has %s where an address belongs. Write it as in %s.%s"
                    .formatted(
                        rank,
                        item.described(),
                        EXAMPLE,
                        item.isNull() ? " " + USE_AS_DEVICE_FILE + "." : ""));
      }
      entries.add(
          new Entry(value.isObject() ? withNextPort(item) : addressOf(item), item.location()));
    }
    return entries;
  }

  private static HostPort addressOf(JsonValue item) {
    return AddressParser.parse(item.text(), item.location());
  }

  /** Ports as the launcher gives them out, so that these ranks agree with those that it starts. */
  private HostPort withNextPort(JsonValue ip) {
    if (AddressParser.hasPort(ip.text())) {
      throw ip.location()
          .error(
              "%s has a port, but those for \"ips\" are given out from %s. Remove it, or write %s."
                  .formatted(ip.described(), MlxLaunchFile.FIRST_PORT, EXAMPLE));
    }
    return new HostPort(AddressParser.host(ip.text(), ip.location()), nextLauncherPort++);
  }

  private static List<JsonValue> ipsOf(JsonValue host, int rank) {
    boolean hasDevices = MlxLaunchFile.listOf(host, "rdma").isPresent();
    return MlxLaunchFile.listOf(host, "ips")
        .orElseThrow(
            () ->
                host.location()
                    .error(
                        "rank %s has no \"ips\", which a ring needs. Add \"ips\": [\"10.0.0.1\"].%s"
                            .formatted(rank, hasDevices ? " " + USE_AS_DEVICE_FILE + "." : "")));
  }
}
