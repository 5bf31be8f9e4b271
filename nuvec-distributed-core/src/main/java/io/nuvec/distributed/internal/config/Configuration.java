package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Settings whose values are checked, and agree with each other. Immutable. */
public final class Configuration {
  private final GivenSettings given;
  private final Backend backend;
  private final boolean strict;
  private final GroupSettings settings;
  private final Selector selector;

  /** Checks all but the files, which may yet appear or change. */
  public Configuration(GivenSettings source) {
    given = source.copy();
    backend = Values.choice(given.get(Setting.BACKEND), Backend.class);
    strict = Values.flag(given.get(Setting.STRICT));
    Duration timeout = Durations.of(given.get(Setting.TIMEOUT));
    settings =
        new GroupSettings(
            timeout,
            given.find(Setting.FORM_TIMEOUT).map(Durations::of).orElse(timeout),
            Durations.of(given.get(Setting.CALL_TIMEOUT)),
            given.find(Setting.KEY).map(Values::key).orElse(null),
            encryption(),
            given.find(Setting.GROUP_ID).map(Values::groupId).orElse(""),
            wire(),
            Values.flag(given.get(Setting.SHARED_MEMORY)));
    selector = new Selector(given, HostNameRank::thisHost);
  }

  public Backend backend() {
    return backend;
  }

  public boolean isStrict() {
    return strict;
  }

  public GroupSettings settings() {
    return settings;
  }

  /** A copy of the values as they were given. */
  public GivenSettings given() {
    return given.copy();
  }

  /**
   * Chooses a backend and reads its files anew. Logs nothing.
   *
   * @throws io.nuvec.distributed.DistributedConfigurationException if the backend is set but
   *     broken, or if none is set and {@code strict} is
   */
  public Selection select(boolean strict, Backend wanted) {
    return selector.select(strict, wanted);
  }

  private Encryption encryption() {
    boolean hasKey = given.find(Setting.KEY).isPresent();
    Optional<Given> encrypt = given.find(Setting.ENCRYPT);
    if (encrypt.isEmpty()) {
      return hasKey ? Encryption.TCP : Encryption.NONE;
    }
    if (!Values.flag(encrypt.get())) {
      return Encryption.NONE;
    }
    if (!hasKey) {
      throw encrypt
          .get()
          .error("that needs a key. Set " + Setting.KEY.variable() + " alike on every rank.");
    }
    return Encryption.ALL;
  }

  private WireChoice wire() {
    Given wire = given.get(Setting.WIRE);
    WireChoice choice = Values.choice(wire, WireChoice.class);
    for (Setting oursAlone : List.of(Setting.KEY, Setting.GROUP_ID)) {
      Optional<Given> other = given.find(oursAlone).filter(value -> !value.text().isEmpty());
      if (choice == WireChoice.MLX && other.isPresent()) {
        throw wire.error(
            "MLX's wire cannot carry a %s, but %s. Unset one of the two."
                .formatted(oursAlone.shortName(), other.get()));
      }
    }
    return choice;
  }
}
