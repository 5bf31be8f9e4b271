package io.nuvec.distributed.spring;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.config.SettingNames;
import io.nuvec.distributed.internal.config.SettingValue;
import io.nuvec.distributed.internal.config.UnknownNames;
import io.nuvec.distributed.internal.store.Stores;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.origin.Origin;
import org.springframework.boot.origin.OriginLookup;
import org.springframework.core.env.CommandLinePropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.PropertyPlaceholderHelper;

/**
 * Reads a {@link GroupConfig} from Spring's property sources, one at a time and as text.
 *
 * <p>Boot's binder would not do: MLX's variables must rank between this library's and {@code
 * application.yml}, a bare duration is in seconds, and a binding error would print the key.
 */
final class EnvironmentSettings {

  private static final ConfigurationPropertyName HOSTS =
      ConfigurationPropertyName.of(Setting.RING_HOSTS.property());
  private static final String APPLICATION_NAME = "spring.application.name";
  private static final String APPLICATION_VERSION = "spring.application.version";

  /** The settings in which each character counts. */
  private static final Set<Setting> TEXTS =
      EnumSet.of(
          Setting.KEY,
          Setting.GROUP_ID,
          Setting.APP_VERSION,
          Setting.ELASTIC_NAME,
          Setting.ELASTIC_MEMBER_ID,
          Setting.RING_HOSTFILE,
          Setting.JACCL_DEVICES);

  private static final PropertyPlaceholderHelper PLACEHOLDERS =
      new PropertyPlaceholderHelper("${", "}", ":", '\\', false);

  private final ConfigurableEnvironment environment;
  private final GroupConfig.Builder builder;
  private final UnknownNames unknown = new UnknownNames();

  /** What is wrong with a property's strongest value so far. A stronger one clears it. */
  private final Map<String, String> misread = new TreeMap<>();

  private @Nullable String misshapenHosts;

  private EnvironmentSettings(ConfigurableEnvironment environment, GroupConfig.Builder builder) {
    this.environment = environment;
    this.builder = builder;
  }

  /** Every property source is stronger than what the builder already has. */
  static GroupConfig read(ConfigurableEnvironment environment, GroupConfig.Builder builder) {
    Deque<ConfigurationPropertySource> weakestFirst = new ArrayDeque<>();
    ConfigurationPropertySources.get(environment).forEach(weakestFirst::addFirst);
    EnvironmentSettings settings = new EnvironmentSettings(environment, builder);
    settings.readApplicationName();
    settings.readApplicationVersion();
    for (ConfigurationPropertySource relaxed : weakestFirst) {
      if (relaxed.getUnderlyingSource() instanceof PropertySource<?> source) {
        settings.new Source(source, relaxed).read();
      }
    }
    return settings.build();
  }

  /** The store that the settings name, or null if the group has none. */
  static @Nullable Store storeOf(GroupConfig config) {
    SettingValue value = ConfigAccess.of(config).raw().find(Setting.ELASTIC_STORE).orElse(null);
    return value == null || ConfigAccess.of(config).isStandalone()
        ? null
        : new Store(value.text().toLowerCase(Locale.ROOT), value.toString());
  }

  private GroupConfig build() {
    if (!ConfigAccess.rawOf(builder).isStandalone()) {
      requireWellFormed();
    }
    return builder.build();
  }

  private void requireWellFormed() {
    if (misshapenHosts != null) {
      throw new DistributedConfigurationException(misshapenHosts);
    }
    unknown.requireNone();
    if (!misread.isEmpty()) {
      throw new DistributedConfigurationException(String.join(" ", misread.values()));
    }
  }

  /** The default name of an elastic group, read first so that any source overrides it. */
  private void readApplicationName() {
    String name =
        fill("${" + APPLICATION_NAME + ":}")
            .orElseGet(() -> environment.resolvePlaceholders("${" + APPLICATION_NAME + "}"));
    if (!name.isBlank()) {
      builder.read(APPLICATION_NAME, Map.of(Setting.ELASTIC_NAME.property(), name)::get);
    }
  }

  /** The default of {@code app-version}. A placeholder that no build has filled is no version. */
  private void readApplicationVersion() {
    fill("${" + APPLICATION_VERSION + "}")
        .ifPresent(
            version ->
                builder.read(
                    APPLICATION_VERSION, Map.of(Setting.APP_VERSION.property(), version)::get));
  }

  /** The setting {@code elastic.store}, whose description says where it was set. */
  record Store(String kind, String description) {
    void tryOpening() {
      Stores.open(kind).close();
    }
  }

  /** Fills placeholders as Spring does, but with what was typed. Empty if one has no value. */
  private Optional<String> fill(String text) {
    try {
      return Optional.of(PLACEHOLDERS.replacePlaceholders(text, this::typedValueOf));
    } catch (IllegalArgumentException unresolved) {
      return Optional.empty();
    }
  }

  private @Nullable String typedValueOf(String name) {
    for (PropertySource<?> source : environment.getPropertySources()) {
      Object value = source.getProperty(name);
      if (value instanceof String text) {
        return text;
      } else if (value != null) {
        String typed = YamlNumbers.asTyped(OriginLookup.getOrigin(source, name));
        return typed != null ? typed : environment.getProperty(name);
      }
    }
    return null;
  }

  /** One property source, under its own names and under Boot's relaxed ones. */
  private final class Source {
    private final PropertySource<?> source;
    private final ConfigurationPropertySource relaxed;
    private final Set<ConfigurationPropertyName> asked = new HashSet<>();

    Source(PropertySource<?> source, ConfigurationPropertySource relaxed) {
      this.source = source;
      this.relaxed = relaxed;
    }

    void read() {
      builder.readVariables(this::variable);
      builder.read(origin(), this::property);
      SettingNames.ofStarter().forEach(this::checkBoundByBoot);
      if (relaxed instanceof IterableConfigurationPropertySource names
          && source instanceof EnumerablePropertySource<?> written) {
        names.stream().filter(HOSTS::isAncestorOf).forEach(this::checkIsInFlatList);
        Stream.of(written.getPropertyNames())
            .filter(name -> UnknownNames.isMeantAsSetting(name) && !isRead(name))
            .forEach(name -> unknown.add(name, String.valueOf(source.getProperty(name)), origin()));
      }
    }

    private @Nullable String variable(String name) {
      Object value = source.getProperty(name);
      return value == null ? null : text(name, value, OriginLookup.getOrigin(source, name));
    }

    private @Nullable String property(String text) {
      ConfigurationPropertyName name = ConfigurationPropertyName.of(text);
      asked.add(name);
      if (Setting.named(text).filter(s -> source.containsProperty(s.variable())).isPresent()) {
        // Already read as a variable, whose name makes a better origin in an error.
        return null;
      }
      ConfigurationProperty property = relaxed.getConfigurationProperty(name);
      return property == null ? null : text(text, property.getValue(), property.getOrigin());
    }

    private String text(String name, Object value, @Nullable Origin place) {
      Setting setting = Setting.named(name).orElse(null);
      String property = setting == null ? name : setting.property();
      misread.remove(property);
      if (value instanceof Number || value instanceof Boolean) {
        String typed = YamlNumbers.asTyped(place);
        boolean isText = TEXTS.contains(setting);
        if (typed != null) {
          return isText || !YamlNumbers.meansTheSame(typed, value) ? typed : value.toString();
        } else if (isText) {
          misread.put(
              property,
              "%s (from %s) was not read as text, and may differ from what was typed. Put the value in quotes."
                  .formatted(property, origin()));
        }
      }
      // A key from a variable or a mounted file is literal, as it is to a rank in plain Java.
      if (!(value instanceof String text)
          || (setting == Setting.KEY && source instanceof SystemEnvironmentPropertySource)) {
        return value.toString();
      }
      Optional<String> filled = fill(text);
      if (filled.isEmpty() && setting == Setting.KEY) {
        // Its text would pass for a key, and be one that anybody who sees the file can read.
        misread.put(
            property,
            "%s holds a ${...} placeholder that has no value. Define what it refers to, or set %s."
                .formatted(property, Setting.KEY.variable()));
      }
      return filled.orElse(text);
    }

    /** Boot's binder takes the starter's own settings as YAML has read them. */
    private void checkBoundByBoot(String name) {
      ConfigurationProperty property =
          relaxed.getConfigurationProperty(ConfigurationPropertyName.of(name));
      if (property == null) {
        return;
      }
      misread.remove(name);
      Object value = property.getValue();
      String typed = value instanceof Number ? YamlNumbers.asTyped(property.getOrigin()) : null;
      if (typed != null && !YamlNumbers.meansTheSame(typed, value)) {
        misread.put(
            name,
            "%s (from %s) is written %s, which YAML reads as %s. Write a plain decimal number."
                .formatted(name, origin(), typed, value));
      }
    }

    private void checkIsInFlatList(ConfigurationPropertyName name) {
      if (!asked.contains(name) && misshapenHosts == null) {
        misshapenHosts =
            ("%s (from %s) is no entry of a flat list. Give one \"host:port\" for each rank,"
                    + " numbered from 0; several addresses for a rank need %s.")
                .formatted(name, origin(), Setting.RING_HOSTFILE.property());
      }
    }

    private boolean isRead(String name) {
      if (SettingNames.isProperty(name) || SettingNames.isVariable(name)) {
        return true;
      }
      // Boot also finds variables in lower case, and those for the entries of a list.
      String upper = name.toUpperCase(Locale.ROOT);
      return source instanceof SystemEnvironmentPropertySource
          && Stream.concat(asked.stream().map(Object::toString), SettingNames.ofStarter().stream())
              .filter(
                  known ->
                      SettingNames.variablesOf(known.replace('[', '.').replace("]", ""))
                          .contains(upper.replaceFirst("(?<=\\d)_$", "")))
              .anyMatch(
                  known ->
                      relaxed.getConfigurationProperty(ConfigurationPropertyName.of(known))
                          != null);
    }

    private String origin() {
      return switch (source.getName()) {
        case CommandLinePropertySource.COMMAND_LINE_PROPERTY_SOURCE_NAME -> "the command line";
        case StandardEnvironment.SYSTEM_PROPERTIES_PROPERTY_SOURCE_NAME -> "a system property";
        case StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME -> "the environment";
        default -> source.getName();
      };
    }
  }
}
