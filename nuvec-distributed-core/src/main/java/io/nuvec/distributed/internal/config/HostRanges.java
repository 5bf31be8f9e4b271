package io.nuvec.distributed.internal.config;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Expands ranges in an address: a shell's {@code n{1..3}}, and Slurm's {@code n[1-3,7]}. */
final class HostRanges {
  /** Has no colon, so it is never an IPv6 address. */
  static final String SLURM_RANGE = "\\[[\\d,\\h-]++]";

  private static final Pattern RANGE = Pattern.compile("\\{\\d+\\.\\.\\d+}|" + SLURM_RANGE);
  private static final Pattern SPAN = Pattern.compile("(\\d{1,9})(?:(?:-|\\.\\.)(\\d{1,9}))?");
  private static final int LONGEST_ENTRY = 4096;

  private HostRanges() {}

  /** With several ranges there is every combination, and the last range changes fastest. */
  static List<String> expand(String entry, Position position) {
    if (entry.length() > LONGEST_ENTRY) {
      throw position.error("it is too long for an address. Write host:port.");
    }
    if (RANGE.matcher(entry).replaceAll("0").matches(".*[{}].*|.+\\[.*")) {
      throw malformed(entry, position);
    }
    List<String> heads = List.of("");
    int end = 0;
    for (Matcher range = RANGE.matcher(entry); range.find(); end = range.end()) {
      String between = entry.substring(end, range.start());
      List<String> numbers = numbersIn(range.group(), entry, position);
      Limits.checkRankCount((long) heads.size() * numbers.size(), position);
      heads =
          heads.stream()
              .flatMap(head -> numbers.stream().map(number -> head + between + number))
              .toList();
    }
    String tail = entry.substring(end);
    return heads.stream().map(head -> head + tail).toList();
  }

  /** A lower end with a leading zero gives all its numbers that many digits. */
  private static List<String> numbersIn(String range, String entry, Position position) {
    List<String> numbers = new ArrayList<>();
    for (String part : range.substring(1, range.length() - 1).split(",", -1)) {
      Matcher span = SPAN.matcher(UserText.strip(part));
      if (!span.matches()) {
        throw malformed(entry, position);
      }
      int first = Integer.parseInt(span.group(1));
      int last = span.group(2) == null ? first : Integer.parseInt(span.group(2));
      if (first > last) {
        throw position.error(
            "the range " + UserText.oneLine(range) + " runs backwards. Put the lower end first.");
      }
      Limits.checkRankCount(numbers.size() + last - first + 1L, position);
      int width = span.group(1).startsWith("0") ? span.group(1).length() : 0;
      for (int value = first; value <= last; value++) {
        String digits = Integer.toString(value);
        numbers.add("0".repeat(Math.max(0, width - digits.length())) + digits);
      }
    }
    return numbers;
  }

  private static RuntimeException malformed(String entry, Position position) {
    return position.error(
        UserText.quote(entry)
            + " has a malformed range. Write it as in app-{0..3}:32323 or app-[0-3]:32323.");
  }
}
