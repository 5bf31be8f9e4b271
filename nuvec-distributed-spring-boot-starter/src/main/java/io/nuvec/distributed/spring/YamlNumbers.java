package io.nuvec.distributed.spring;

import java.io.IOException;
import java.io.Reader;
import java.math.BigDecimal;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.origin.PropertySourceOrigin;
import org.springframework.boot.origin.TextResourceOrigin;
import org.springframework.core.io.Resource;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * Notices where YAML has changed an unquoted value: {@code 1.10} to 1.1, {@code 010} to 8, {@code
 * no} to false.
 */
final class YamlNumbers {

  private YamlNumbers() {}

  /** {@code isText} says that each character counts. A secret is never quoted. */
  static Optional<String> warningFor(
      ConfigurationProperty property, String source, boolean isText, boolean isSecret) {
    Object value = property.getValue();
    if (!(value instanceof Number || value instanceof Boolean)) {
      return Optional.empty();
    }

    String typed = asTyped(property);
    boolean changed =
        typed == null
            ? isText
            : !typed.equals(value.toString()) && (isText || !meansTheSame(typed, value));
    if (!changed) {
      return Optional.empty();
    }
    String what =
        typed == null || isSecret
            ? "was not read as text, and may differ from what was typed"
            : "is written %s, which YAML reads as %s".formatted(typed, value);
    return Optional.of(
        "%s (from %s) %s. Put the value in quotes.".formatted(property.getName(), source, what));
  }

  private static boolean meansTheSame(String typed, Object value) {
    try {
      return value instanceof Boolean
          || new BigDecimal(typed.replace("_", "")).compareTo(new BigDecimal(value.toString()))
              == 0;
    } catch (NumberFormatException inAnotherBase) {
      return false;
    }
  }

  /** Null if the value is not from a file that can be read again. */
  private static @Nullable String asTyped(ConfigurationProperty property) {
    return property.getOrigin() instanceof PropertySourceOrigin inSource
            && inSource.getOrigin() instanceof TextResourceOrigin inFile
        ? Scalars.at(inFile.getResource(), inFile.getLocation())
        : null;
  }

  /** A class of its own, so that an application without YAML never loads SnakeYAML. */
  private static final class Scalars {
    static @Nullable String at(
        @Nullable Resource file, TextResourceOrigin.@Nullable Location location) {
      if (file == null || location == null) {
        return null;
      }
      try (Reader reader = new UnicodeReader(file.getInputStream())) {
        for (Event event : new Yaml().parse(reader)) {
          if (event instanceof ScalarEvent scalar
              && scalar.getStartMark().getLine() == location.getLine()
              && scalar.getStartMark().getColumn() == location.getColumn()) {
            return scalar.getValue();
          }
        }
        return null;
      } catch (IOException | RuntimeException changedMeanwhile) {
        return null;
      }
    }
  }
}
