package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.JacclLayout.QueuePairChoice;
import io.nuvec.distributed.internal.config.Selection.Chosen;
import io.nuvec.distributed.internal.config.Selection.NotSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Decides which backend is set, and builds its layout. */
final class Selector {
  private final GivenSettings given;
  private final Supplier<String> hostName;
  private final Optional<LauncherRank> launcher;
  private final Optional<RingHosts> inlineHosts;
  private final Optional<HostPort> coordinator;
  private final boolean preferRing;
  private final QueuePairChoice queuePair;

  /** Checks the values that say who is in the group, whichever backend will be asked for. */
  Selector(GivenSettings given, Supplier<String> hostName) {
    this.given = given;
    this.hostName = hostName;
    launcher = LauncherRank.find(given.launcherVariables());
    inlineHosts = given.find(Setting.RING_HOSTS).map(InlineHosts::parse);
    coordinator = given.find(Setting.JACCL_COORDINATOR).map(Selector::coordinator);
    preferRing = Values.flag(given.get(Setting.JACCL_PREFER_RING));
    queuePair = Values.choice(given.get(Setting.JACCL_QUEUE_PAIR), QueuePairChoice.class);
    given.find(Setting.RANK).ifPresent(Values::rank);
    given.findJacclRank().ifPresent(Values::rank);
    given.find(Setting.RING_HOSTFILE).ifPresent(TextFile::pathOf);
    given.find(Setting.JACCL_DEVICES).ifPresent(TextFile::pathOf);
    if (has(Setting.RING_HOSTS) && has(Setting.RING_HOSTFILE)) {
      throw given
          .get(Setting.RING_HOSTS)
          .error("also " + given.get(Setting.RING_HOSTFILE) + ". Set only one of the two.");
    }
  }

  Selection select(boolean strict, Backend wanted) {
    List<String> lacks = new ArrayList<>();
    if (wanted != Backend.JACCL) {
      if (missingForRing().isEmpty()) {
        return ring();
      }
      lacks.add("The ring lacks " + Values.listed(missingForRing(), "and") + ".");
    }
    if (wanted != Backend.RING) {
      if (missingForJaccl().isEmpty()) {
        return jaccl();
      }
      lacks.add("JACCL lacks " + Values.listed(missingForJaccl(), "and") + ".");
    }
    String missing = String.join(" ", lacks);
    if (strict) {
      throw new DistributedConfigurationException(
          ("No backend is set, and strict is on. %s Set these, or start the ranks with a launcher"
                  + " that does, or set %s=false to run as a group of one.")
              .formatted(missing, Setting.STRICT.property()));
    }
    return new NotSet("No backend is set, so this is a group of one. " + missing, isPartlySet());
  }

  private List<String> missingForRing() {
    List<String> missing = new ArrayList<>();
    if (has(Setting.RING_HOSTS)) {
      return missing;
    }
    if (!has(Setting.RANK) && launcher.isEmpty()) {
      missing.add(named("a rank", Setting.RANK));
    }
    if (!has(Setting.RING_HOSTFILE)) {
      missing.add(named("hosts", Setting.RING_HOSTFILE, Setting.RING_HOSTS.property()));
    }
    return missing;
  }

  private List<String> missingForJaccl() {
    List<String> missing = new ArrayList<>();
    if (given.findJacclRank().isEmpty() && launcher.isEmpty()) {
      missing.add(named("a rank", Setting.RANK, GivenSettings.JACCL_RANK));
    }
    if (!has(Setting.JACCL_DEVICES)) {
      missing.add(named("a device file", Setting.JACCL_DEVICES));
    }
    if (!has(Setting.JACCL_COORDINATOR)) {
      missing.add(named("a coordinator", Setting.JACCL_COORDINATOR));
    }
    return missing;
  }

  private boolean isPartlySet() {
    return given.findJacclRank().isPresent()
        || launcher.filter(LauncherRank::hasPeers).isPresent()
        || Stream.of(
                Setting.RING_HOSTFILE,
                Setting.RING_HOSTS,
                Setting.JACCL_DEVICES,
                Setting.JACCL_COORDINATOR)
            .anyMatch(this::has);
  }

  private Chosen ring() {
    RingHosts hosts = inlineHosts.orElseGet(() -> Hostfile.read(given.get(Setting.RING_HOSTFILE)));
    Given rank =
        given
            .find(Setting.RANK)
            .or(() -> launcher.map(found -> found.among(hosts.ranks().size(), hosts.source())))
            .orElseGet(() -> HostNameRank.find(hosts, hostName.get()));
    return new Chosen(
        hosts.layoutFor(rank), "The ring is set: %s, and %s.".formatted(hosts.source(), rank));
  }

  private Chosen jaccl() {
    Given file = given.get(Setting.JACCL_DEVICES);
    Given wire = given.get(Setting.WIRE);
    if (Values.choice(wire, GroupSettings.WireChoice.class) == GroupSettings.WireChoice.MLX) {
      throw wire.error(
          "JACCL cannot share a group with MLX processes. Unset it, or use the ring backend.");
    }
    Cabling cabling = DeviceFile.read(file);
    Given rankGiven =
        given.findJacclRank().orElseGet(() -> launcher.orElseThrow().among(cabling.size(), file));
    int rank = Values.rankAmong(rankGiven, cabling.size(), file);
    Given address = given.get(Setting.JACCL_COORDINATOR);
    if (rank != 0 && coordinator.orElseThrow().isPlaceholder()) {
      throw address.error(
          "rank " + rank + " cannot dial that. Give an address at which it can reach rank 0.");
    }
    return new Chosen(
        cabling.layoutFor(rank, preferRing, coordinator.orElseThrow(), queuePair),
        "JACCL is set: %s, %s, and %s.".formatted(file, address, rankGiven));
  }

  private boolean has(Setting setting) {
    return given.find(setting).isPresent();
  }

  private static HostPort coordinator(Given given) {
    HostPort address = Addresses.parse(given.text(), Place.whole(given));
    if (address.port() == 0) {
      throw given.error("no rank could dial port 0. Give a fixed port.");
    }
    return address;
  }

  private static String named(String what, Setting setting, String... otherNames) {
    List<String> names = new ArrayList<>(setting.mlxVariables());
    names.add(setting.property());
    names.addAll(List.of(otherNames));
    return what + " (" + Values.listed(names, "or") + ")";
  }
}
