package io.nuvec.distributed.internal.config;

import static io.nuvec.distributed.internal.config.SettingNames.lettersOf;

import io.nuvec.distributed.DistributedConfigurationException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Every setting of the core, with its default and the variables of MLX that also give it. */
public enum Setting {
  BACKEND("backend", "any"),
  STRICT("strict", "false"),
  STANDALONE("standalone", "false"),
  RANK("rank", "", "MLX_RANK"),
  SIZE("size", ""),
  RING_HOSTFILE("ring.hostfile", "", "MLX_HOSTFILE"),
  RING_HOSTS("ring.hosts", ""),
  RING_COORDINATOR("ring.coordinator", ""),
  RING_LISTEN("ring.listen", ""),
  RING_ADVERTISE("ring.advertise", ""),
  ELASTIC_STORE("elastic.store", ""),
  ELASTIC_NAME("elastic.name", "default"),
  ELASTIC_MIN_SIZE("elastic.min-size", "1"),
  ELASTIC_MAX_SIZE("elastic.max-size", Integer.toString(Limits.RANKS)),
  ELASTIC_JOIN_DELAY("elastic.join-delay", "1s"),
  ELASTIC_MEMBER_ID("elastic.member-id", ""),
  JACCL_DEVICES("jaccl.devices", "", "JACCL_IBV_DEVICES", "MLX_IBV_DEVICES"),
  JACCL_COORDINATOR("jaccl.coordinator", "", "JACCL_COORDINATOR", "MLX_JACCL_COORDINATOR"),
  JACCL_PREFER_RING("jaccl.prefer-ring", "false", "JACCL_RING", "MLX_JACCL_RING"),
  JACCL_QUEUE_PAIR("jaccl.queue-pair", "auto"),
  JACCL_GID_INDEX("jaccl.gid-index", ""),
  TIMEOUT("timeout", "30s"),
  FORM_TIMEOUT("form-timeout", ""),
  CALL_TIMEOUT("call-timeout", "10m"),
  KEY("key", ""),
  ENCRYPT("encrypt", ""),
  INSECURE("insecure", "false"),
  GROUP_ID("group-id", ""),
  APP_VERSION("app-version", ""),
  WIRE("wire", "auto"),
  SHARED_MEMORY("shared-memory", "true");

  static final String PREFIX = "nuvec.distributed.";

  /** Ends an error that a build step meets under the application's own settings. */
  static final String OR_RUN_ALONE =
      "To run alone, as in a build step, set " + STANDALONE.property() + "=true.";

  private final String shortName;
  private final String defaultText;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> mlxVariables;

  Setting(String shortName, String defaultText, String... mlxVariables) {
    this.shortName = shortName;
    this.defaultText = defaultText;
    this.mlxVariables = List.of(mlxVariables);
  }

  /** The setting of this name, with or without its prefix, however its words are joined. */
  public static Optional<Setting> named(String name) {
    String wanted = lettersOf(name);
    return Arrays.stream(values())
        .filter(
            s -> wanted.equals(lettersOf(s.shortName)) || wanted.equals(lettersOf(s.property())))
        .findFirst();
  }

  /** As {@link #named}, with an error that lists the names. */
  public static Setting require(String name) {
    return named(name)
        .orElseThrow(
            () ->
                new DistributedConfigurationException(
                    "There is no setting %s. Use one of %s."
                        .formatted(
                            UserText.quote(name),
                            Arrays.stream(values()).map(Setting::shortName).toList())));
  }

  public String shortName() {
    return shortName;
  }

  public String property() {
    return PREFIX + shortName;
  }

  public String variable() {
    return SettingNames.variablesOf(property()).get(0);
  }

  /** Empty where there is no default, or where it depends on other settings. */
  String defaultText() {
    return defaultText;
  }

  /** Strongest first. */
  List<String> mlxVariables() {
    return mlxVariables;
  }

  /** All the names that give this setting, as in "MLX_RANK or nuvec.distributed.rank". */
  String names(String... others) {
    List<String> names = new ArrayList<>(mlxVariables);
    names.add(property());
    names.addAll(List.of(others));
    return UserText.listed(names, "or");
  }
}
