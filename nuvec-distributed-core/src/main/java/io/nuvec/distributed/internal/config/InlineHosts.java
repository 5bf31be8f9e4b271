package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.internal.config.RingHosts.Entry;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code ring.hosts}: one {@code host:port} a rank, with ranges as a shell expands them. */
final class InlineHosts {
  private static final Pattern ENTRY = Pattern.compile("[^\\s\\h,;\"']+");
  private static final Pattern RANGE = Pattern.compile("\\{(\\d{1,9})\\.\\.(\\d{1,9})}");
  private static final Pattern JSON_LIST = Pattern.compile("\\[\\s*[\\[{\"']");
  private static final int LONGEST_ENTRY = 300;

  private InlineHosts() {}

  static RingHosts parse(SettingValue hosts) {
    Location whole = Location.whole(hosts);
    if (JSON_LIST.matcher(hosts.text()).lookingAt()) {
      throw hosts.error(
          "that is JSON. Write the addresses with commas alone, as in a:32323,b:32323, or put"
              + " the JSON in a file and set %s.".formatted(Setting.RING_HOSTFILE.property()));
    }
    List<List<Entry>> ranks = new ArrayList<>();
    Matcher entries = ENTRY.matcher(hosts.text());
    for (int number = 1; entries.find(); number++) {
      Location location = new Location(hosts, "entry " + number);
      if (entries.group().length() > LONGEST_ENTRY) {
        throw location.error("it is too long for an address. Write host:port.");
      }
      for (String address : expand(entries.group(), location)) {
        ranks.add(List.of(new Entry(AddressParser.parse(address, location), location)));
      }
      whole.checkRankCount(ranks.size());
    }
    return new RingHosts(hosts, ranks);
  }

  /** With several ranges there is every combination, and the last range changes fastest. */
  private static List<String> expand(String entry, Location location) {
    Matcher range = RANGE.matcher(entry);
    if (!range.find()) {
      if (entry.contains("{") || entry.contains("}") || entry.matches(".+\\[.*")) {
        throw location.error(
            UserText.quote(entry) + " has a malformed range. Write it as in app-{0..3}:32323.");
      }
      return List.of(entry);
    }
    int first = Integer.parseInt(range.group(1));
    int last = Integer.parseInt(range.group(2));
    if (first > last) {
      throw location.error(
          "the range " + range.group() + " runs backwards. Put the lower end first.");
    }
    String head = entry.substring(0, range.start());
    List<String> tails = expand(entry.substring(range.end()), location);
    location.checkRankCount((last - first + 1L) * tails.size());
    int width = range.group(1).startsWith("0") ? range.group(1).length() : 0;
    List<String> expanded = new ArrayList<>();
    for (int value = first; value <= last; value++) {
      String digits = Integer.toString(value);
      String padded = "0".repeat(Math.max(0, width - digits.length())) + digits;
      tails.forEach(tail -> expanded.add(head + padded + tail));
    }
    return expanded;
  }
}
