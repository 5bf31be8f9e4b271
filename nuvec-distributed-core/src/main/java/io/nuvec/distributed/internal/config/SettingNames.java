package io.nuvec.distributed.internal.config;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Knows every name under {@code nuvec.distributed}, so that no other is ignored in silence. */
public final class SettingNames {
  /** What the starter reads besides the core's settings. Its tests hold this to its metadata. */
  private static final List<String> STARTERS =
      List.of(
          "enabled",
          "startup",
          "reform.enabled",
          "elastic.jdbc.initialize-schema",
          "template.enabled",
          "template.timeout",
          "template.queue-capacity",
          "template.max-payload-size");

  private static final Pattern UNDER_PREFIX = Pattern.compile("(?i)nuvec[._-]?distributed[._-].*");

  private SettingNames() {}

  /** Every property, in full. */
  public static List<String> all() {
    return Stream.concat(
            Stream.of(Setting.values()).map(Setting::property),
            STARTERS.stream().map(name -> Setting.PREFIX + name))
        .toList();
  }

  /** Whether this is a property's name, in any spelling that Boot binds. */
  public static boolean isProperty(String name) {
    return name.matches(Pattern.quote(Setting.RING_HOSTS.property()) + "\\[\\d+]")
        || all().stream().anyMatch(property -> isSameProperty(property, name));
  }

  /** Whether this is a property's environment variable, in either of its spellings. */
  public static boolean isVariable(String name) {
    return all().stream().anyMatch(property -> variablesOf(property).contains(name));
  }

  /** The warning for a name that nothing reads. It never shows the value, which may be the key. */
  public static String ignored(String name, String origin) {
    Optional<String> meant =
        all().stream()
            .filter(property -> lettersOf(property).equals(lettersOf(name)))
            .findFirst()
            .map(property -> name.contains(".") ? property : variablesOf(property).get(0));
    return "%s is no setting, and is ignored (from %s). %s"
        .formatted(
            UserText.oneLine(name),
            origin,
            meant.map(right -> "Write " + right + ".").orElse("Check its spelling."));
  }

  /** A warning for each variable and system property of this process that nothing reads. */
  public static List<String> ignoredInThisProcess() {
    return ignoredAmong(System.getenv().keySet(), System.getProperties().stringPropertyNames());
  }

  static List<String> ignoredAmong(Collection<String> variables, Collection<String> properties) {
    return Stream.concat(
            underPrefix(variables)
                .filter(name -> !isVariable(name))
                .map(name -> ignored(name, "the environment")),
            underPrefix(properties)
                .filter(name -> !isProperty(name))
                .map(name -> ignored(name, "a system property")))
        .toList();
  }

  /** As in Boot, case, dashes and underscores do not count, but the dots do. */
  static boolean isSameProperty(String one, String other) {
    return withoutSeparators(one).equalsIgnoreCase(withoutSeparators(other));
  }

  /** With an underscore for each dash, and then as Boot spells it, which drops dashes. */
  static List<String> variablesOf(String property) {
    String upper = property.replace('.', '_').toUpperCase(Locale.ROOT);
    return List.of(upper.replace('-', '_'), upper.replace("-", ""));
  }

  static String lettersOf(String name) {
    return UserText.lowerCase(name).replaceAll("[^a-z]", "");
  }

  private static Stream<String> underPrefix(Collection<String> names) {
    return names.stream().filter(UNDER_PREFIX.asMatchPredicate()).sorted();
  }

  private static String withoutSeparators(String name) {
    return name.replace("-", "").replace("_", "");
  }
}
