package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The settings of a TCP ring whose addresses are listed in advance. */
final class ListedRingSettings implements BackendSettings {
  private final RawSettings raw;
  private final Supplier<String> hostName;
  private final Optional<RingHosts> inlineHosts;
  private final Optional<HostPort> listen;

  ListedRingSettings(RawSettings raw, Supplier<String> hostName) {
    this.raw = raw;
    this.hostName = hostName;
    inlineHosts = raw.find(Setting.RING_HOSTS).map(InlineHosts::parse);
    listen = raw.find(Setting.RING_LISTEN).map(AddressParser::withOptionalPort);
    raw.find(Setting.RING_HOSTFILE).ifPresent(ValueParser::path);
  }

  @Override
  public Backend backend() {
    return Backend.RING;
  }

  @Override
  public List<String> missing() {
    List<String> missing = new ArrayList<>();
    if (inlineHosts.isPresent()) {
      return missing;
    }
    if (!raw.has(Setting.RANK) && raw.launcherRank().isEmpty()) {
      missing.add("a rank (" + Setting.RANK.names() + ")");
    }
    if (!raw.has(Setting.RING_HOSTFILE)) {
      String names =
          Setting.RING_HOSTFILE.names(
              Setting.RING_HOSTS.property(),
              Setting.RING_COORDINATOR.property(),
              Setting.ELASTIC_STORE.property());
      missing.add("hosts (" + names + ")");
    }
    return missing;
  }

  @Override
  public Selection.Chosen choose() {
    RingHosts hosts = inlineHosts.orElseGet(() -> Hostfile.read(raw.get(Setting.RING_HOSTFILE)));
    Optional<SettingValue> size = raw.find(Setting.SIZE);
    if (size.isPresent() && ValueParser.size(size.get()) != hosts.ranks().size()) {
      throw size.get()
          .error(
              "%s and lists %s. Correct the list, or unset the size.",
              hosts.source(), hosts.ranks().size());
    }
    SettingValue rank =
        raw.find(Setting.RANK)
            .or(
                () ->
                    raw.launcherRank()
                        .map(found -> found.among(hosts.ranks().size(), hosts.source())))
            .orElseGet(() -> HostNameRank.find(hosts, hostName.get()));
    RingLayout layout = hosts.layoutFor(rank, listen.orElse(null));
    if (listen.isPresent()
        && Set.copyOf(layout.listenAddresses()).size() < layout.addressesPerRank()) {
      throw raw.get(Setting.RING_LISTEN)
          .error(
              "this rank's addresses, %s, would then share a socket. Give them different ports"
                  + " and name only a host here, or unset it.",
              layout.hosts().get(layout.rank()));
    }
    return new Selection.Chosen(
        layout, "The ring is set: %s, and %s.".formatted(hosts.source(), rank));
  }

  @Override
  public List<Setting> unused() {
    return Stream.concat(Stream.of(Setting.RING_ADVERTISE), ElasticSettings.OWN.stream()).toList();
  }
}
