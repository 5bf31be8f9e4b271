package io.nuvec.distributed.spring;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.config.SettingNames;
import io.nuvec.distributed.internal.config.SettingValue;
import io.nuvec.distributed.internal.store.Stores;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.CommandLinePropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Reads a {@link GroupConfig} from Spring's property sources, one at a time and as text.
 *
 * <p>Boot's binder would not do: MLX's variables must rank between this library's and {@code
 * application.yml}, a bare duration is in seconds, and a binding error would print the key.
 */
final class EnvironmentSettings {
  private static final Logger log = LoggerFactory.getLogger(EnvironmentSettings.class);
  private static final ConfigurationPropertyName PREFIX =
      ConfigurationPropertyName.of("nuvec.distributed");
  private static final ConfigurationPropertyName HOSTS =
      ConfigurationPropertyName.of(Setting.RING_HOSTS.property());
  private static final String APPLICATION_NAME = "spring.application.name";

  /** The settings in which each character counts. */
  private static final Set<Setting> TEXTS =
      EnumSet.of(
          Setting.KEY,
          Setting.GROUP_ID,
          Setting.ELASTIC_NAME,
          Setting.ELASTIC_MEMBER_ID,
          Setting.RING_HOSTFILE,
          Setting.JACCL_DEVICES);

  private final ConfigurableEnvironment environment;
  private final GroupConfig.Builder builder;
  private boolean keyIsUnresolved;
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
    if (keyIsUnresolved) {
      // Its text would pass for a key, and be one that anybody who sees the file can read.
      throw new DistributedConfigurationException(
          Setting.KEY.property()
              + " holds a ${...} placeholder that has no value. Define what it refers to, or set "
              + Setting.KEY.variable()
              + ".");
    }
  }

  /** The default name of an elastic group, read first so that any source overrides it. */
  private void readApplicationName() {
    String name = environment.resolvePlaceholders("${" + APPLICATION_NAME + ":}");
    if (!name.isBlank()) {
      builder.read(APPLICATION_NAME, Map.of(Setting.ELASTIC_NAME.property(), name)::get);
    }
  }

  /** The setting {@code elastic.store}, whose description says where it was set. */
  record Store(String kind, String description) {
    void tryOpening() {
      Stores.open(kind).close();
    }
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
      builder.readVariables(name -> text(source.getProperty(name), isKey(name)));
      builder.read(origin(), this::property);
      if (relaxed instanceof IterableConfigurationPropertySource names) {
        names.stream().filter(PREFIX::isAncestorOf).forEach(this::checkWasReadAsMeant);
      }
    }

    private @Nullable String property(String text) {
      ConfigurationPropertyName name = ConfigurationPropertyName.of(text);
      asked.add(name);
      if (Setting.named(text).filter(s -> source.containsProperty(s.variable())).isPresent()) {
        // Already read as a variable, whose name makes a better origin in an error.
        return null;
      }
      ConfigurationProperty property = relaxed.getConfigurationProperty(name);
      return property == null ? null : text(property.getValue(), isKey(text));
    }

    private @Nullable String text(@Nullable Object value, boolean isKey) {
      if (value == null) {
        return null;
      }
      if (isKey) {
        keyIsUnresolved = false;
      }
      // A key from a variable or a mounted file is literal, as it is to a rank in plain Java.
      if (!(value instanceof String text)
          || (isKey && source instanceof SystemEnvironmentPropertySource)) {
        return value.toString();
      }
      try {
        return environment.resolveRequiredPlaceholders(text);
      } catch (IllegalArgumentException unresolved) {
        // No error yet: a stronger source may override this value.
        keyIsUnresolved |= isKey;
        return text;
      }
    }

    private void checkWasReadAsMeant(ConfigurationPropertyName name) {
      if (HOSTS.isAncestorOf(name) && !asked.contains(name)) {
        if (misshapenHosts == null) {
          misshapenHosts =
              ("%s (from %s) is no entry of a flat list. Give one \"host:port\" for each rank,"
                      + " numbered from 0; several addresses for a rank need %s.")
                  .formatted(name, origin(), Setting.RING_HOSTFILE.property());
        }
        return;
      }
      ConfigurationProperty property = relaxed.getConfigurationProperty(name);
      if (!asked.contains(name) && !isKnown(name)) {
        log.warn("{}", SettingNames.ignored(name.toString(), origin()));
      } else if (property != null) {
        boolean isText = Setting.named(name.toString()).filter(TEXTS::contains).isPresent();
        YamlNumbers.warningFor(property, origin(), isText, isKey(name.toString()))
            .ifPresent(warning -> log.warn("{}", warning));
      }
    }

    /** Boot lists a variable with a dot for each underscore, also where it stands for a dash. */
    private boolean isKnown(ConfigurationPropertyName name) {
      String text = name.toString();
      return SettingNames.isProperty(text)
          || (source instanceof SystemEnvironmentPropertySource
              && SettingNames.isVariable(text.replace('.', '_').toUpperCase(Locale.ROOT)));
    }

    private String origin() {
      return switch (source.getName()) {
        case CommandLinePropertySource.COMMAND_LINE_PROPERTY_SOURCE_NAME -> "the command line";
        case StandardEnvironment.SYSTEM_PROPERTIES_PROPERTY_SOURCE_NAME -> "a system property";
        case StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME -> "the environment";
        default -> source.getName();
      };
    }

    private static boolean isKey(String name) {
      return Setting.named(name).orElse(null) == Setting.KEY;
    }
  }
}
