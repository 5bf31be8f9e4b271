package io.nuvec.distributed.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the value of one setting. */
final class Values {
  private static final int LEAST_KEY_BYTES = 16;
  private static final int MOST_GROUP_ID_CHARS = 256;
  private static final Duration LONGEST = Duration.ofDays(36_500);
  private static final Pattern AMOUNT_AND_UNIT =
      Pattern.compile(
          "([+-]?(?:\\d{1,30}(?:\\.\\d{0,30})?|\\.\\d{1,30})(?:e[+-]?\\d{1,2})?)\\h*(.*)");
  private static final String DURATION_FORMS =
      " Give seconds (30, 0.5), a number with a unit (500ms, 10m, 1h) or ISO 8601 (PT1M).";

  private Values() {}

  static boolean flag(Given given) {
    return switch (lowerCase(given.text())) {
      case "true", "yes", "on", "1" -> true;
      case "false", "no", "off", "0" -> false;
      default -> throw given.error("that is neither true nor false. Use one of the two.");
    };
  }

  static <E extends Enum<E>> E choice(Given given, Class<E> type) {
    List<String> names = Arrays.stream(type.getEnumConstants()).map(Values::nameOf).toList();
    int index = names.indexOf(lowerCase(given.text()));
    if (index < 0) {
      int last = names.size() - 1;
      throw given.error(
          "there is no such choice. Use %s or %s."
              .formatted(String.join(", ", names.subList(0, last)), names.get(last)));
    }
    return type.getEnumConstants()[index];
  }

  static String nameOf(Enum<?> choice) {
    return lowerCase(choice.name());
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

  static Duration duration(Given given) {
    BigDecimal nanos = nanos(given).setScale(0, RoundingMode.UP);
    if (nanos.signum() <= 0) {
      throw given.error("a time limit must be more than zero." + DURATION_FORMS);
    }
    if (nanos.compareTo(nanosOf(LONGEST)) > 0) {
      throw given.error("the limit is 100 years. Give a shorter time.");
    }
    return Duration.ofNanos(nanos.longValueExact());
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

  private static BigDecimal nanos(Given given) {
    Matcher parts = AMOUNT_AND_UNIT.matcher(lowerCase(given.text()));
    try {
      return parts.matches()
          ? new BigDecimal(parts.group(1)).multiply(nanosOf(unit(parts.group(2), given)))
          : nanosOf(Duration.parse(given.text()));
    } catch (DateTimeParseException e) {
      throw given.error("that is not a duration." + DURATION_FORMS);
    }
  }

  private static Duration unit(String name, Given given) {
    return switch (name) {
      case "ns" -> Duration.ofNanos(1);
      case "us", "µs" -> Duration.ofNanos(1000);
      case "ms", "millis", "millisecond", "milliseconds" -> Duration.ofMillis(1);
      case "", "s", "sec", "secs", "second", "seconds" -> Duration.ofSeconds(1);
      case "m", "min", "mins", "minute", "minutes" -> Duration.ofMinutes(1);
      case "h", "hr", "hour", "hours" -> Duration.ofHours(1);
      case "d", "day", "days" -> Duration.ofDays(1);
      default -> throw given.error("that is not a duration." + DURATION_FORMS);
    };
  }

  private static BigDecimal nanosOf(Duration duration) {
    return BigDecimal.valueOf(duration.getSeconds())
        .movePointRight(9)
        .add(BigDecimal.valueOf(duration.getNano()));
  }
}
