package io.nuvec.distributed.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Turns one setting's text into a checked value. */
final class ValueParser {
  private static final int LEAST_KEY_BYTES = 16;
  private static final int LONGEST_LABEL = 256;

  private ValueParser() {}

  static boolean flag(SettingValue value) {
    return switch (UserText.lowerCase(value.text())) {
      case "true", "yes", "on", "1" -> true;
      case "false", "no", "off", "0" -> false;
      default -> throw value.error("that is neither true nor false. Use one of the two.");
    };
  }

  static <E extends Enum<E>> E choice(SettingValue value, Class<E> type) {
    List<String> names =
        Arrays.stream(type.getEnumConstants())
            .map(choice -> UserText.lowerCase(choice.name()))
            .toList();
    int index = names.indexOf(UserText.lowerCase(value.text()));
    if (index < 0) {
      throw value.error("there is no such choice. Use " + UserText.listed(names, "or") + ".");
    }
    return type.getEnumConstants()[index];
  }

  /** A whole number within bounds, both included. */
  static int number(SettingValue value, int least, int most) {
    int number = naturalOrNegative(value);
    if (number < least || number > most) {
      throw value.error("give a whole number from %s to %s.", least, most);
    }
    return number;
  }

  static int size(SettingValue value) {
    return number(value, 1, Limits.RANKS);
  }

  static int rank(SettingValue value) {
    int rank = naturalOrNegative(value);
    if (rank < 0 || rank >= Limits.RANKS) {
      throw value.error(
          "that is not a rank. Give a whole number from 0 to one less than the number of ranks,"
              + " of which the limit is %s.",
          Limits.RANKS);
    }
    return rank;
  }

  /** The rank, checked against the number of ranks that another setting describes. */
  static int rankAmong(SettingValue value, int size, SettingValue ranks) {
    int rank = rank(value);
    if (rank >= size) {
      throw value.error(
          "that is out of range, since %s and lists %s. Use a rank from 0 to %s, or list more.",
          ranks, size == 1 ? "1 rank" : size + " ranks", size - 1);
    }
    return rank;
  }

  static Path path(SettingValue value) {
    if (value.text().isEmpty()) {
      throw value.error("it is empty. Give the path of a file, or unset it.");
    }
    return path(value.text(), value);
  }

  /**
   * A path within a value. {@code ~/} is read as by a shell, since YAML and IDEs leave it alone.
   */
  static Path path(String text, SettingValue value) {
    try {
      return text.startsWith("~/")
          ? Path.of(System.getProperty("user.home"), text.substring(2))
          : Path.of(text);
    } catch (InvalidPathException e) {
      throw value.error("that is not a path (" + e.getReason() + "). Correct it.");
    }
  }

  static Secret key(SettingValue value) {
    if (value.text().getBytes(UTF_8).length < LEAST_KEY_BYTES) {
      throw value.error(
          "it is %s, and a key needs at least %s bytes. Make one with 'openssl rand -hex 32',"
              + " or unset it to run without a key.",
          value.text().isEmpty() ? "empty" : "too short", LEAST_KEY_BYTES);
    }
    // Spring leaves a placeholder that it cannot fill as it is, and that would be a known key.
    if (value.text().matches("\\$\\{[^}]*}")) {
      throw value.error("it is a ${...} placeholder that nothing filled. Set what it refers to.");
    }
    return new Secret(value.text());
  }

  /** A {@link #label} that may not be empty. */
  static String name(SettingValue value) {
    if (value.text().isEmpty()) {
      throw value.error("it is empty. Give a name, or unset it.");
    }
    // Every process would have the same text, which is seldom what was meant.
    if (value.text().matches("(?s).*\\$\\{[^}]*}.*")) {
      throw value.error(
          "it holds a ${...} placeholder that nothing filled. Set what it refers to.");
    }
    return label(value);
  }

  static String label(SettingValue value) {
    if (value.text().length() > LONGEST_LABEL) {
      throw value.error(
          "it has %s characters, and the limit is %s. Shorten it.",
          value.text().length(), LONGEST_LABEL);
    }
    return value.text();
  }

  private static int naturalOrNegative(SettingValue value) {
    return value.text().matches("\\+?\\d{1,9}") ? Integer.parseInt(value.text()) : -1;
  }
}
