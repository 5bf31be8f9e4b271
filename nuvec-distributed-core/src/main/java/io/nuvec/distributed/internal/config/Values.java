package io.nuvec.distributed.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Reads the value of one setting. */
final class Values {
  private static final int LEAST_KEY_BYTES = 16;
  private static final int MOST_GROUP_ID_CHARS = 256;

  private Values() {}

  static boolean flag(Given given) {
    return switch (lowerCase(given.text())) {
      case "true", "yes", "on", "1" -> true;
      case "false", "no", "off", "0" -> false;
      default -> throw given.error("that is neither true nor false. Use one of the two.");
    };
  }

  static <E extends Enum<E>> E choice(Given given, Class<E> type) {
    List<String> names =
        Arrays.stream(type.getEnumConstants()).map(choice -> lowerCase(choice.name())).toList();
    int index = names.indexOf(lowerCase(given.text()));
    if (index < 0) {
      throw given.error("there is no such choice. Use " + listed(names, "or") + ".");
    }
    return type.getEnumConstants()[index];
  }

  /** As in "a, b or c". */
  static String listed(List<String> items, String conjunction) {
    int last = items.size() - 1;
    return last == 0
        ? items.get(0)
        : String.join(", ", items.subList(0, last)) + " " + conjunction + " " + items.get(last);
  }

  static int rank(Given given) {
    int rank = given.text().matches("\\+?\\d{1,9}") ? Integer.parseInt(given.text()) : -1;
    if (rank < 0 || rank >= Limits.RANKS) {
      throw given.error(
          "that is not a rank. Give a whole number from 0 to one less than the number of ranks,"
              + " of which the limit is %s.".formatted(Limits.RANKS));
    }
    return rank;
  }

  /** The rank, checked against the number of ranks that another setting describes. */
  static int rankAmong(Given given, int size, Given ranks) {
    int rank = rank(given);
    if (rank >= size) {
      throw given.error(
          "that is out of range, since %s and lists %s. Use a rank from 0 to %s, or list more."
              .formatted(ranks, size == 1 ? "1 rank" : size + " ranks", size - 1));
    }
    return rank;
  }

  static Secret key(Given given) {
    if (given.text().getBytes(UTF_8).length < LEAST_KEY_BYTES) {
      throw given.error(
          ("it is %s, and a key needs at least %s bytes. Make one with 'openssl rand -hex 32',"
                  + " or unset it to run without a key.")
              .formatted(given.text().isEmpty() ? "empty" : "too short", LEAST_KEY_BYTES));
    }
    // Spring leaves a placeholder that it cannot fill as it is, and that would be a known key.
    if (given.text().matches("\\$\\{[^}]*}")) {
      throw given.error("it is a ${...} placeholder that nothing filled. Set what it refers to.");
    }
    return new Secret(given.text());
  }

  static String groupId(Given given) {
    if (given.text().length() > MOST_GROUP_ID_CHARS) {
      throw given.error(
          "it has %s characters, and the limit is %s. Shorten it."
              .formatted(given.text().length(), MOST_GROUP_ID_CHARS));
    }
    return given.text();
  }

  static String lowerCase(String text) {
    return text.toLowerCase(Locale.ROOT);
  }
}
