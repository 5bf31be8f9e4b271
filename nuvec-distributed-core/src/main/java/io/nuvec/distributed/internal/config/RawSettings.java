package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.elastic.RosterStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The unchecked settings, gathered from their sources. A later source overrides an earlier one. */
public final class RawSettings {
  static final String JACCL_RANK = "JACCL_RANK";

  /**
   * The settings that each say how to find the other ranks. With the address exchange they are one
   * choice, so that a launcher's hostfile replaces the hosts or the store in application.yml.
   */
  static final List<Setting> WAYS_TO_FIND_RANKS =
      List.of(
          Setting.RING_HOSTS,
          Setting.RING_HOSTFILE,
          Setting.RING_COORDINATOR,
          Setting.ELASTIC_STORE);

  private final Map<Setting, SettingValue> values = new EnumMap<>(Setting.class);
  private final Map<String, String> launcherVariables = new HashMap<>();
  private @Nullable SettingValue jacclRank;
  private @Nullable Function<String, List<String>> addressExchange;
  private @Nullable RosterStore store;

  /** The variables of this process, and over them its system properties. */
  public static RawSettings ofThisProcess() {
    RawSettings raw = new RawSettings();
    raw.readVariables(System::getenv);
    raw.read("a system property", RawSettings::systemProperty);
    return raw;
  }

  public RawSettings copy() {
    RawSettings copy = new RawSettings();
    copy.values.putAll(values);
    copy.launcherVariables.putAll(launcherVariables);
    copy.jacclRank = jacclRank;
    copy.addressExchange = addressExchange;
    copy.store = store;
    return copy;
  }

  public void set(Setting setting, String text, String origin) {
    apply(Map.of(setting, SettingValue.cleaned(setting, text, origin)));
  }

  public void setAddressExchange(Function<String, List<String>> exchange) {
    forgetHowToFindRanks();
    addressExchange = exchange;
  }

  /** Sets {@code elastic.store} to an object, which messages name by its class. */
  public void setStore(RosterStore store, String origin) {
    set(Setting.ELASTIC_STORE, store.getClass().getName(), origin);
    this.store = store;
  }

  /** Reads a source that knows settings by their property names. */
  public void read(String origin, Function<String, @Nullable String> lookup) {
    Map<Setting, SettingValue> source = new EnumMap<>(Setting.class);
    for (Setting setting : Setting.values()) {
      String text = lookup.apply(setting.property());
      if (text == null && setting == Setting.RING_HOSTS) {
        text = joinedList(setting.property(), lookup);
      }
      if (text != null) {
        source.put(setting, SettingValue.cleaned(setting, text, origin));
      }
    }
    apply(source);
  }

  /** Reads MLX's variables, and over them {@code NUVEC_DISTRIBUTED_*}. */
  public void readVariables(Function<String, @Nullable String> variables) {
    launcherVariables.putAll(LauncherRank.variablesOf(variables));
    apply(firstOfEach(Setting::mlxVariables, variables));
    String text = variables.apply(JACCL_RANK);
    if (text != null) {
      jacclRank = SettingValue.cleaned(Setting.RANK, text, JACCL_RANK);
    }
    apply(firstOfEach(setting -> SettingNames.variablesOf(setting.property()), variables));
  }

  /** The value that was given, else the default, if there is one. */
  public Optional<SettingValue> find(Setting setting) {
    SettingValue value = values.get(setting);
    return value != null || setting.defaultText().isEmpty()
        ? Optional.ofNullable(value)
        : Optional.of(new SettingValue(setting, setting.defaultText(), "the default"));
  }

  /** Whether this process is a group of one, whatever else is set. */
  public boolean isStandalone() {
    return ValueParser.flag(get(Setting.STANDALONE));
  }

  /** The value of a setting that has a default, or is known to be given. */
  SettingValue get(Setting setting) {
    return find(setting).orElseThrow();
  }

  /** Whether some source gave a value, as opposed to the default. */
  boolean has(Setting setting) {
    return values.containsKey(setting);
  }

  Optional<Function<String, List<String>>> addressExchange() {
    return Optional.ofNullable(addressExchange);
  }

  /** How ranks find each other if not by a list, as a clause for messages. */
  Optional<String> wayWithoutList() {
    return addressExchange != null
        ? Optional.of("GroupConfig.Builder.addressExchange is set")
        : find(Setting.RING_COORDINATOR)
            .or(() -> find(Setting.ELASTIC_STORE))
            .map(SettingValue::toString);
  }

  Optional<RosterStore> store() {
    return Optional.ofNullable(store);
  }

  /** The rank as JACCL sees it, where {@code JACCL_RANK} goes before {@code MLX_RANK}. */
  public Optional<SettingValue> findJacclRank() {
    return Optional.ofNullable(jacclRank).or(() -> find(Setting.RANK));
  }

  /** The rank that mpirun, Slurm or their like gave this process. */
  Optional<LauncherRank> launcherRank() {
    return LauncherRank.find(launcherVariables);
  }

  @Override
  public String toString() {
    return values.values().stream()
        .map(value -> value.setting().shortName() + "=" + value.shown())
        .toList()
        .toString();
  }

  private void apply(Map<Setting, SettingValue> source) {
    if (wayWithoutList().isPresent()
        && (source.containsKey(Setting.RING_HOSTS) || source.containsKey(Setting.RING_HOSTFILE))) {
      values.remove(Setting.SIZE); // It belonged to the way that the list replaces.
    }
    if (WAYS_TO_FIND_RANKS.stream().anyMatch(source::containsKey)) {
      forgetHowToFindRanks();
    }
    if (source.containsKey(Setting.RANK)) {
      jacclRank = null;
    }
    values.putAll(source);
  }

  /** Also under the spellings that Boot binds, so that one flag means the same to every rank. */
  private static @Nullable String systemProperty(String name) {
    return System.getProperties().stringPropertyNames().stream()
        .filter(written -> SettingNames.isSameProperty(written, name))
        .min(Comparator.comparing(written -> !written.equals(name)))
        .map(System::getProperty)
        .orElse(null);
  }

  private void forgetHowToFindRanks() {
    WAYS_TO_FIND_RANKS.forEach(values::remove);
    addressExchange = null;
    store = null;
  }

  private static Map<Setting, SettingValue> firstOfEach(
      Function<Setting, List<String>> namesOf, Function<String, @Nullable String> variables) {
    Map<Setting, SettingValue> source = new EnumMap<>(Setting.class);
    for (Setting setting : Setting.values()) {
      for (String name : namesOf.apply(setting)) {
        String text = variables.apply(name);
        if (text != null) {
          // MLX only asks whether JACCL_RING exists, so even "0" turns it on.
          boolean flag =
              setting == Setting.JACCL_PREFER_RING && setting.mlxVariables().contains(name);
          source.putIfAbsent(setting, SettingValue.cleaned(setting, flag ? "true" : text, name));
        }
      }
    }
    return source;
  }

  /** A YAML list, which reaches a look-up as {@code name[0]}, {@code name[1]} and so on. */
  private static @Nullable String joinedList(
      String name, Function<String, @Nullable String> lookup) {
    List<String> items = new ArrayList<>();
    while (items.size() <= Limits.RANKS) {
      String item = lookup.apply(name + "[" + items.size() + "]");
      if (item == null) {
        break;
      }
      items.add(item);
    }
    return items.isEmpty() ? null : String.join(",", items);
  }
}
