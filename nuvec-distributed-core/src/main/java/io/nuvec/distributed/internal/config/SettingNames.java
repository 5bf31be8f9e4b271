package io.nuvec.distributed.internal.config;

import java.util.List;
import java.util.Locale;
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
          "elastic.jdbc.table",
          "template.enabled",
          "template.timeout",
          "template.queue-capacity",
          "template.max-payload-size");

  private SettingNames() {}

  /** Every property, in full. */
  public static List<String> all() {
    return Stream.concat(Stream.of(Setting.values()).map(Setting::property), ofStarter().stream())
        .toList();
  }

  /** The properties that only the starter reads, in full. */
  public static List<String> ofStarter() {
    return STARTERS.stream().map(name -> Setting.PREFIX + name).toList();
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

  /** As in Boot, case, dashes and underscores do not count, but the dots do. */
  static boolean isSameProperty(String one, String other) {
    return withoutSeparators(one).equalsIgnoreCase(withoutSeparators(other));
  }

  /** With an underscore for each dash, and then as Boot spells it, which drops dashes. */
  public static List<String> variablesOf(String property) {
    String upper = property.replace('.', '_').toUpperCase(Locale.ROOT);
    return List.of(upper.replace('-', '_'), upper.replace("-", ""));
  }

  static String lettersOf(String name) {
    return UserText.lowerCase(name).replaceAll("[^a-z]", "");
  }

  private static String withoutSeparators(String name) {
    return name.replace("-", "").replace("_", "");
  }
}
