package io.nuvec.distributed.spring.actuate;

import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SanitizableData;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.PropertySource;
import org.springframework.util.PropertyPlaceholderHelper;

/**
 * Hides the key under any spelling of its name, and every other value that gives it away: the
 * command line, inline JSON, or a variable that a placeholder takes it from.
 */
final class KeySanitizer implements SanitizingFunction {
  private static final ConfigurationPropertyName KEY =
      ConfigurationPropertyName.of("nuvec.distributed.key");
  private static final Pattern NAME = Pattern.compile("(?i)nuvec[\\W_]*distributed[\\W_]*key");

  /** An assignment or JSON, where quoting may have changed how the key is written. */
  private static final Pattern DEFINITION =
      Pattern.compile("(?is)nuvec[\\W_]*distributed([\\W_]*key\\s*=|.*key\\\\?\"\\s*:)");

  private final Set<String> keys = new HashSet<>();
  private final Set<String> partsOfKeys = new HashSet<>();

  /** Collects overridden keys too, which may be another deployment's. */
  KeySanitizer(ConfigurableEnvironment environment) {
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      ConfigurationProperty property = source.getConfigurationProperty(KEY);
      if (property != null) {
        String written = property.getValue().toString();
        keys.add(written.strip());
        keys.add(resolve(written, environment).strip());
      }
    }
    keys.remove("");
  }

  @Override
  public SanitizableData apply(SanitizableData data) {
    return NAME.matcher(data.getKey()).find() || givesAway(String.valueOf(data.getValue()))
        ? data.withSanitizedValue()
        : data;
  }

  private boolean givesAway(String value) {
    return keys.stream().anyMatch(value::contains)
        || partsOfKeys.contains(value.strip())
        || DEFINITION.matcher(value).find();
  }

  private String resolve(String written, ConfigurableEnvironment environment) {
    try {
      return new PropertyPlaceholderHelper("${", "}", ":", '\\', true)
          .replacePlaceholders(written, name -> part(name, environment));
    } catch (IllegalArgumentException circular) {
      return written;
    }
  }

  private @Nullable String part(String name, ConfigurableEnvironment environment) {
    for (PropertySource<?> source : environment.getPropertySources()) {
      Object value = source.getProperty(name);
      if (value != null) {
        partsOfKeys.add(value.toString().strip());
        return value.toString();
      }
    }
    return null;
  }
}
