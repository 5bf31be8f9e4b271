package io.nuvec.distributed.internal.config;

import static io.nuvec.distributed.internal.config.SettingNames.lettersOf;

import io.nuvec.distributed.DistributedConfigurationException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Collects names that were meant as settings but that nothing reads. It never shows a value, which
 * may be the key.
 */
public final class UnknownNames {
  private static final String PREFIX_LETTERS = lettersOf(Setting.PREFIX);

  /**
   * The two words of the prefix, and the rest. A YAML block may have slipped under {@code spring}.
   */
  private static final Pattern PARTS =
      Pattern.compile("(?is)(?:spring[._])?([a-z]{4,6}[._-]?[a-z]{9,13})[._-](.+)");

  /**
   * What Kubernetes sets for a Service, and Docker for a link, that is called nuvec-distributed or
   * the like.
   */
  private static final Pattern INJECTED =
      Pattern.compile(
          "(?s)\\w+_((SERVICE_(HOST|PORT\\w*)|PORT_\\d+_(TCP|UDP|SCTP)\\w*|ENV_[^=]+)=.*"
              + "|PORT=(tcp|udp|sctp)://.*|NAME=/.+/.+)");

  private final List<String> problems = new ArrayList<>();

  /** Among the variables and system properties of this process. */
  public static UnknownNames inThisProcess() {
    return among(System.getenv(), System.getProperties());
  }

  static UnknownNames among(Map<String, String> variables, Properties properties) {
    UnknownNames unknown = new UnknownNames();
    new TreeMap<>(variables)
        .forEach(
            (name, value) -> {
              if (isMeantAsSetting(name) && !SettingNames.isVariable(name)) {
                unknown.add(name, value, "the environment");
              }
            });
    for (String name : new TreeSet<>(properties.stringPropertyNames())) {
      if (isMeantAsSetting(name) && !SettingNames.isProperty(name)) {
        unknown.add(name, properties.getProperty(name, ""), "a system property");
      }
    }
    return unknown;
  }

  /**
   * Whether a property or variable is under {@code nuvec.distributed}, give or take a slip or two.
   */
  public static boolean isMeantAsSetting(String name) {
    Matcher parts = PARTS.matcher(name);
    return parts.matches() && Spelling.slips(lettersOf(parts.group(1)), PREFIX_LETTERS) <= 2;
  }

  /** Takes a name that {@link #isMeantAsSetting} and is not read, unless it does no harm. */
  public void add(String name, String value, String origin) {
    boolean emptySection =
        value.isEmpty()
            && SettingNames.all().stream().anyMatch(known -> known.startsWith(name + "."));
    if (emptySection || INJECTED.matcher(name + "=" + value).matches()) {
      return;
    }
    String advice =
        likelyProperty(name)
            .map(
                property ->
                    name.contains(".") ? property : SettingNames.variablesOf(property).get(0))
            .map(right -> "Write " + right + ".")
            .orElse(
                "Remove it, or use one of "
                    + SettingNames.all().stream().map(UnknownNames::shortName).toList()
                    + ".");
    problems.add(
        "%s is no setting (from %s). %s".formatted(UserText.oneLine(name), origin, advice));
  }

  /** One for each name, with the way out. */
  public List<String> problems() {
    return List.copyOf(problems);
  }

  public void requireNone() {
    if (!problems.isEmpty()) {
      throw new DistributedConfigurationException(String.join(" ", problems));
    }
  }

  private static Optional<String> likelyProperty(String name) {
    String written = lettersOf(PARTS.matcher(name).replaceFirst("$2"));
    return SettingNames.all().stream()
        .min(Comparator.comparingInt(property -> slips(written, property)))
        .filter(property -> slips(written, property) <= Math.max(1, written.length() / 3));
  }

  /** Leaving out the section, as in {@code hosts} for {@code ring.hosts}, is one slip. */
  private static int slips(String written, String property) {
    String lastPart = property.substring(property.lastIndexOf('.') + 1);
    return Math.min(
        Spelling.slips(written, lettersOf(shortName(property))),
        1 + Spelling.slips(written, lettersOf(lastPart)));
  }

  private static String shortName(String property) {
    return property.substring(Setting.PREFIX.length());
  }
}
