package io.nuvec.distributed.internal.config;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a time limit: more than zero, at most 100 years, and in seconds unless it has a unit. */
public final class Durations {
  private static final Duration LONGEST = Duration.ofDays(36_500);
  private static final Pattern AMOUNT_AND_UNIT =
      Pattern.compile(
          "([+-]?(?:\\d{1,30}(?:\\.\\d{0,30})?|\\.\\d{1,30})(?:e[+-]?\\d{1,2})?)\\h*(.*)");
  private static final String FORMS =
      " Give seconds (30, 0.5), a number with a unit (500ms, 10m, 1h) or ISO 8601 (PT1M).";

  private Durations() {}

  /** For a property that is not one of the core's own. */
  public static Duration parse(String property, String text) {
    return parse(UserText.strip(text), () -> property + " is " + UserText.quote(text));
  }

  static Duration of(SettingValue value) {
    return parse(value.text(), value);
  }

  /** A delay, which unlike a limit may be zero. */
  static Duration delayOf(SettingValue value) {
    boolean zero = nanos(value.text()).filter(nanos -> nanos.signum() == 0).isPresent();
    return zero ? Duration.ZERO : of(value);
  }

  private static Duration parse(String text, Position position) {
    BigDecimal nanos =
        nanos(text)
            .orElseThrow(() -> position.error("that is not a duration." + FORMS))
            .setScale(0, RoundingMode.UP);
    if (nanos.signum() <= 0) {
      throw position.error("a time limit must be more than zero." + FORMS);
    }
    if (nanos.compareTo(nanosOf(LONGEST)) > 0) {
      throw position.error("the limit is 100 years. Give a shorter time.");
    }
    return Duration.ofNanos(nanos.longValueExact());
  }

  private static Optional<BigDecimal> nanos(String text) {
    Matcher parts = AMOUNT_AND_UNIT.matcher(UserText.lowerCase(text));
    if (parts.matches()) {
      return unit(parts.group(2))
          .map(unit -> nanosOf(unit).multiply(new BigDecimal(parts.group(1))));
    }
    try {
      return Optional.of(nanosOf(Duration.parse(text)));
    } catch (DateTimeParseException e) {
      return Optional.empty();
    }
  }

  private static Optional<Duration> unit(String name) {
    return Optional.ofNullable(
        switch (name) {
          case "ns" -> Duration.ofNanos(1);
          case "us", "µs" -> Duration.ofNanos(1000);
          case "ms", "millis", "millisecond", "milliseconds" -> Duration.ofMillis(1);
          case "", "s", "sec", "secs", "second", "seconds" -> Duration.ofSeconds(1);
          case "m", "min", "mins", "minute", "minutes" -> Duration.ofMinutes(1);
          case "h", "hr", "hour", "hours" -> Duration.ofHours(1);
          case "d", "day", "days" -> Duration.ofDays(1);
          default -> null;
        });
  }

  private static BigDecimal nanosOf(Duration duration) {
    return BigDecimal.valueOf(duration.getSeconds())
        .movePointRight(9)
        .add(BigDecimal.valueOf(duration.getNano()));
  }
}
