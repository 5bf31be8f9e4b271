package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Settings whose values are checked, and agree with each other. Immutable. */
public final class Configuration {
  private final RawSettings given;

  /** The settings that count: none of those given, if the process is standalone. */
  private final RawSettings raw;

  private final Backend backend;
  private final boolean strict;
  private final GroupSettings settings;
  private final BackendSelector selector;

  /** Checks all but the files, which may yet appear or change. */
  public Configuration(RawSettings source) {
    given = source.copy();
    raw = given.isStandalone() ? new RawSettings() : given;
    backend = ValueParser.choice(raw.get(Setting.BACKEND), Backend.class);
    strict = ValueParser.flag(raw.get(Setting.STRICT));
    Duration timeout = Durations.of(raw.get(Setting.TIMEOUT));
    settings =
        new GroupSettings(
            timeout,
            raw.find(Setting.FORM_TIMEOUT).map(Durations::of).orElse(timeout),
            Durations.of(raw.get(Setting.CALL_TIMEOUT)),
            raw.find(Setting.KEY).map(ValueParser::key).orElse(null),
            encryption(),
            raw.find(Setting.GROUP_ID).map(ValueParser::label).orElse(""),
            wire(),
            ValueParser.flag(raw.get(Setting.SHARED_MEMORY)),
            ValueParser.flag(raw.get(Setting.INSECURE)),
            given
                .find(Setting.APP_VERSION)
                .filter(version -> !version.text().isEmpty())
                .map(ValueParser::name)
                .orElse(null));
    selector = new BackendSelector(raw, HostNameRank::thisHost);
  }

  public Backend backend() {
    return backend;
  }

  public boolean isStrict() {
    return strict;
  }

  public boolean isStandalone() {
    return given.isStandalone();
  }

  public GroupSettings settings() {
    return settings;
  }

  /** A copy of the values as the user wrote them. */
  public RawSettings raw() {
    return given.copy();
  }

  /**
   * Chooses a backend and reads its files anew. Logs nothing.
   *
   * @throws io.nuvec.distributed.DistributedConfigurationException if the backend is set but
   *     broken, or if none is set and {@code strict} is
   */
  public Selection select(boolean strict, Backend wanted) {
    return isStandalone()
        ? new Selection.Standalone(given.get(Setting.STANDALONE) + ", so this is a group of one.")
        : selector.select(strict, wanted);
  }

  private Encryption encryption() {
    return raw.find(Setting.ENCRYPT)
        .map(encrypt -> ValueParser.flag(encrypt) ? Encryption.ALL : Encryption.NONE)
        .orElse(raw.find(Setting.KEY).isPresent() ? Encryption.ALL : Encryption.BETWEEN_HOSTS);
  }

  private WireChoice wire() {
    SettingValue wire = raw.get(Setting.WIRE);
    WireChoice choice = ValueParser.choice(wire, WireChoice.class);
    for (Setting nuvecOnly : List.of(Setting.KEY, Setting.GROUP_ID)) {
      Optional<SettingValue> other = raw.find(nuvecOnly).filter(value -> !value.text().isEmpty());
      if (choice == WireChoice.MLX && other.isPresent()) {
        throw wire.error(
            "MLX's wire cannot carry a %s, but %s. Unset one of the two.",
            nuvecOnly.shortName(), other.get());
      }
    }
    if (choice == WireChoice.MLX && encryption() == Encryption.ALL) {
      throw wire.error(
          "MLX's wire cannot be encrypted, but %s. Unset one of the two.",
          raw.get(Setting.ENCRYPT));
    }
    Optional<String> noList = raw.wayWithoutList();
    if (noList.isEmpty()) {
      return choice;
    }
    if (choice == WireChoice.MLX) {
      throw wire.error(
          "MLX's wire needs a list of hosts, but %s. Unset one of the two.", noList.get());
    }
    return WireChoice.NUVEC;
  }
}
