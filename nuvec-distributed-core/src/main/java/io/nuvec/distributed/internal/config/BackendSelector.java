package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Chooses the first backend whose settings are complete, or says what each one lacks. */
final class BackendSelector {
  /** Any of these shows that the user meant this process to be one of several. */
  private static final Set<Setting> SIGNS_OF_A_GROUP =
      EnumSet.of(
          Setting.SIZE,
          Setting.RING_HOSTFILE,
          Setting.RING_HOSTS,
          Setting.RING_ADVERTISE,
          Setting.ELASTIC_MIN_SIZE,
          Setting.ELASTIC_MAX_SIZE,
          Setting.JACCL_DEVICES,
          Setting.JACCL_COORDINATOR);

  private final RawSettings raw;
  private final List<BackendSettings> backends;

  /** Checks the values that say who is in the group, whichever backend will be asked for. */
  BackendSelector(RawSettings raw, Supplier<String> hostName) {
    this.raw = raw;
    raw.find(Setting.RANK).ifPresent(ValueParser::rank);
    List<SettingValue> ways =
        RawSettings.WAYS_TO_FIND_RANKS.stream().filter(raw::has).map(raw::get).toList();
    if (ways.size() > 1) {
      throw ways.get(0).error("also " + ways.get(1) + ". Set only one of the two.");
    }
    backends = List.of(ringSettings(raw, hostName), new JacclSettings(raw));
  }

  Selection select(boolean strict, Backend wanted) {
    List<String> lacks = new ArrayList<>();
    for (BackendSettings candidate : backends) {
      if (wanted == Backend.ANY || wanted == candidate.backend()) {
        if (candidate.missing().isEmpty()) {
          return withWarnings(candidate.choose(), candidate.unused());
        }
        lacks.add(
            (candidate.backend() == Backend.RING ? "The ring" : candidate.backend())
                + " lacks "
                + UserText.listed(candidate.missing(), "and")
                + ".");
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
        "No backend is set, so this is a group of one. " + missing, isPartlySet());
  }

  private static BackendSettings ringSettings(RawSettings raw, Supplier<String> hostName) {
    if (raw.has(Setting.ELASTIC_STORE)) {
      return new ElasticSettings(raw);
    }
    return raw.wayWithoutList().isPresent()
        ? new UnlistedRingSettings(raw)
        : new ListedRingSettings(raw, hostName);
  }

  private Selection.Chosen withWarnings(Selection.Chosen chosen, List<Setting> unused) {
    List<String> warnings =
        unused.stream()
            .filter(raw::has)
            .map(raw::get)
            .filter(value -> !agreesWith(value, chosen.layout()))
            .map(value -> value + ", but has no effect. " + chosen.reason())
            .toList();
    return new Selection.Chosen(chosen.layout(), chosen.reason(), warnings);
  }

  private static boolean agreesWith(SettingValue value, Layout layout) {
    return value.setting() == Setting.SIZE && value.text().equals(Integer.toString(layout.size()));
  }

  private boolean isPartlySet() {
    return raw.findJacclRank().isPresent()
        || raw.launcherRank().filter(LauncherRank::hasPeers).isPresent()
        || raw.wayWithoutList().isPresent()
        || SIGNS_OF_A_GROUP.stream().anyMatch(raw::has);
  }
}
