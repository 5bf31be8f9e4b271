package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Chooses the first backend whose settings are complete, or says what each one lacks. */
final class BackendSelector {
  private final List<BackendSettings> backends;
  private final boolean startedAsRank;

  /** Checks the values that say who is in the group, whichever backend will be asked for. */
  BackendSelector(RawSettings raw, Supplier<String> hostName) {
    raw.find(Setting.RANK).ifPresent(ValueParser::rank);
    backends = List.of(new RingSettings(raw, hostName), new JacclSettings(raw));
    startedAsRank =
        raw.findJacclRank().isPresent()
            || raw.launcherRank().filter(LauncherRank::hasPeers).isPresent();
  }

  Selection select(boolean strict, Backend wanted) {
    List<String> lacks = new ArrayList<>();
    for (BackendSettings candidate : backends) {
      if (wanted == Backend.ANY || wanted == candidate.backend()) {
        if (candidate.missing().isEmpty()) {
          return candidate.choose();
        }
        lacks.add(
            candidate.title() + " lacks " + UserText.listed(candidate.missing(), "and") + ".");
      }
    }
    String missing = String.join(" ", lacks);
    if (strict) {
      throw new DistributedConfigurationException(
          ("No backend is set, and strict is on. %s Set these, or start the ranks with a launcher"
                  + " that does, or set %s=false to run as a group of one.")
              .formatted(missing, Setting.STRICT.property()));
    }
    return new Selection.NotSet(
        "No backend is set, so this is a group of one. " + missing,
        startedAsRank || backends.stream().anyMatch(BackendSettings::isPartlySet));
  }
}
