package io.nuvec.distributed.spring;

import io.nuvec.distributed.internal.config.Setting;
import java.io.IOException;
import java.io.Reader;
import java.math.BigDecimal;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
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
 * no} to false. The changed value stays in use, since ranks of earlier releases use it too.
 */
final class YamlNumbers {
  /** The settings for which each character counts. */
  private static final Set<Setting> TEXTS =
      EnumSet.of(
          Setting.KEY,
          Setting.GROUP_ID,
          Setting.ELASTIC_NAME,
          Setting.ELASTIC_MEMBER_ID,
          Setting.RING_HOSTFILE,
          Setting.JACCL_DEVICES);

  private YamlNumbers() {}

  static Optional<String> warningFor(ConfigurationProperty property, String source) {
    Object value = property.getValue();
    if (!(value instanceof Number || value instanceof Boolean)) {
      return Optional.empty();
    }
    Optional<Setting> setting = Setting.named(property.getName().toString());
    boolean isText = setting.filter(TEXTS::contains).isPresent();
    String typed = asTyped(property);
    boolean changed =
        typed == null
            ? isText
            : !typed.equals(value.toString()) && (isText || !meansTheSame(typed, value));
    if (!changed) {
      return Optional.empty();
    }
    String what =
        typed == null || setting.equals(Optional.of(Setting.KEY))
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
