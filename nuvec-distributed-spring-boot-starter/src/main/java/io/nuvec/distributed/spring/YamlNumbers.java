package io.nuvec.distributed.spring;

import java.io.IOException;
import java.io.Reader;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.origin.Origin;
import org.springframework.boot.origin.PropertySourceOrigin;
import org.springframework.boot.origin.TextResourceOrigin;
import org.springframework.core.io.Resource;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * Recovers what was typed where YAML has changed an unquoted value: {@code 1.10} to 1.1, {@code
 * 010} to 8, {@code no} to false.
 */
final class YamlNumbers {
  private YamlNumbers() {}

  /** Null if the value is not from a YAML file that can be read again. */
  static @Nullable String asTyped(@Nullable Origin origin) {
    if (origin instanceof PropertySourceOrigin inSource) {
      return asTyped(inSource.getOrigin());
    }
    return origin instanceof TextResourceOrigin inFile
        ? Scalars.at(inFile.getResource(), inFile.getLocation())
        : null;
  }

  /** Whether YAML read the text as a person would, like {@code 1_000} and unlike {@code 010}. */
  static boolean meansTheSame(String typed, Object value) {
    try {
      return value instanceof Boolean
          || new BigDecimal(typed.replace("_", "")).compareTo(new BigDecimal(value.toString()))
              == 0;
    } catch (NumberFormatException inAnotherBase) {
      return false;
    }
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
