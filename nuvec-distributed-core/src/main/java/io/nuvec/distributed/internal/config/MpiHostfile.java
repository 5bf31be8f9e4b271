package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.internal.config.RingHosts.ListedAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads a hostfile of plain lines: Open MPI's {@code n1 slots=2}, MPICH's {@code n1:2}, or {@code
 * n1:32323}. A host's ranks follow each other, which is how both launchers place them by default.
 */
final class MpiHostfile {
  private static final Pattern STARTS_WITH_HOST =
      Pattern.compile("(?!(null|true|false|-?\\d+)$)(\\w|::|\\[[\\p{XDigit}.]*:[\\w:.%-]*]).*");
  private static final Pattern WORD = Pattern.compile("[^\\s=]++\\s*+=\\s*+\\S++|\\S++");
  private static final Pattern OPTION = Pattern.compile("([\\w-]+)=(\\S+)");

  /** The options that give a host's number of ranks, strongest first. */
  private static final List<String> COUNTS = List.of("slots", "cpu", "count", "max_slots");

  /** Those that only tell the launcher how to get there. Open MPI's port is that of ssh. */
  private static final Set<String> IGNORED =
      Set.of("port", "user", "username", "user_name", "binding");

  /** After a colon, a lower number is MPICH's count of ranks: as a port it would need root. */
  private static final int FIRST_PORT_FOR_USERS = 1024;

  private final List<List<ListedAddress>> ranks = new ArrayList<>();
  private final Set<String> hostsWithoutPort = new HashSet<>();
  private String previousHost = "";

  private MpiHostfile() {}

  static boolean recognizes(String text) {
    return linesOf(text)
        .filter(line -> !line.isEmpty())
        .findFirst()
        .filter(STARTS_WITH_HOST.asMatchPredicate())
        .isPresent();
  }

  static RingHosts read(SettingValue file, String text) {
    MpiHostfile reader = new MpiHostfile();
    Iterator<String> lines = linesOf(text).iterator();
    for (int number = 1; lines.hasNext(); number++) {
      String line = lines.next();
      if (!line.isEmpty()) {
        reader.readLine(line, file.at("line " + number));
      }
    }
    return new RingHosts(file, reader.ranks);
  }

  private static Stream<String> linesOf(String text) {
    return text.lines().map(line -> UserText.strip(line.replaceFirst("(?s)(#|(?<!:)//).*", "")));
  }

  private void readLine(String line, Position position) {
    String[] hostAndOptions = line.split("\\s+", 2);
    Optional<Integer> slots =
        hostAndOptions.length == 1 ? Optional.empty() : slotsIn(hostAndOptions[1], position);
    String withoutUser = hostAndOptions[0].replaceFirst("^[\\w.-]+@", "");
    for (String text : HostRanges.expand(withoutUser, position)) {
      HostPort written = AddressParser.withOptionalPort(text, position);
      if (written.port() >= FIRST_PORT_FOR_USERS) {
        add(written, slots.orElse(1), position);
      } else if (!AddressParser.hasPort(text)) {
        addWithoutPort(written.host(), slots.orElse(1), position);
      } else if (slots.isEmpty() && written.port() > 0) {
        addWithoutPort(written.host(), written.port(), position);
      } else {
        throw position.error(
            "in %s, the number could be a port or a count of ranks. Write slots=N alone, or a port from %s.",
            UserText.quote(line), FIRST_PORT_FOR_USERS);
      }
    }
  }

  private void addWithoutPort(String host, int slots, Position position) {
    // Open MPI would gather such a host's ranks, and MPICH would keep the order of the lines.
    if (!hostsWithoutPort.add(host) && !host.equals(previousHost)) {
      throw position.error(
          "%s is listed again after another host, so the order of the ranks is unclear. List it once, with slots=N.",
          host);
    }
    add(new HostPort(host, MlxLaunchFile.FIRST_PORT + ranks.size()), slots, position);
  }

  private void add(HostPort first, int slots, Position position) {
    previousHost = first.host();
    for (int slot = 0; slot < slots; slot++) {
      int port =
          AddressParser.port(Integer.toString(first.port() + slot), first.toString(), position);
      ranks.add(List.of(new ListedAddress(new HostPort(first.host(), port), position)));
      Limits.checkRankCount(ranks.size(), position);
    }
  }

  private static Optional<Integer> slotsIn(String options, Position position) {
    Map<String, Integer> counts = new HashMap<>();
    Matcher words = WORD.matcher(options);
    while (words.find()) {
      Matcher option = OPTION.matcher(words.group().replaceAll("\\s", ""));
      String name = option.matches() ? UserText.lowerCase(option.group(1)).replace('-', '_') : "";
      if (COUNTS.contains(name) && option.group(2).matches("\\d{1,9}")) {
        counts.put(name, Integer.valueOf(option.group(2)));
      } else if (!IGNORED.contains(name)) {
        throw position.error(
            "%s follows the host. Write one host on each line, as in node1 slots=2, or write JSON.",
            UserText.quote(words.group()));
      }
    }
    return COUNTS.stream().filter(counts::containsKey).findFirst().map(counts::get);
  }
}
