package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.internal.config.RingHosts.ListedAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code ring.hosts}: one {@code host:port} a rank, with {@link HostRanges}. */
final class InlineHosts {
  private static final Pattern ENTRY =
      Pattern.compile("(?:" + HostRanges.SLURM_RANGE + "|[^\\s\\h,;\"'])++");
  private static final Pattern JSON_LIST = Pattern.compile("\\[\\s*[\\[{\"']");

  private InlineHosts() {}

  static RingHosts parse(SettingValue hosts) {
    if (JSON_LIST.matcher(hosts.text()).lookingAt()) {
      throw hosts.error(
          "that is JSON. Write the addresses with commas alone, as in a:32323,b:32323, or put"
              + " the JSON in a file and set %s.",
          Setting.RING_HOSTFILE.property());
    }
    List<List<ListedAddress>> ranks = new ArrayList<>();
    Matcher entries = ENTRY.matcher(hosts.text());
    for (int number = 1; entries.find(); number++) {
      Position position = hosts.at("entry " + number);
      for (String address : HostRanges.expand(entries.group(), position)) {
        ranks.add(List.of(new ListedAddress(AddressParser.parse(address, position), position)));
      }
      Limits.checkRankCount(ranks.size(), hosts);
    }
    return new RingHosts(hosts, ranks);
  }
}
