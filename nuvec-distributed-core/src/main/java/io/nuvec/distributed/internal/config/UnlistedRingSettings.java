package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import java.util.List;
import java.util.Optional;

/** The settings of a ring of fixed size with no list of hosts: a coordinator, or a callback. */
final class UnlistedRingSettings implements BackendSettings {
  private final RawSettings raw;
  private final String way;
  private final Optional<HostPort> coordinator;
  private final OwnAddress ownAddress;

  UnlistedRingSettings(RawSettings raw) {
    this.raw = raw;
    way = raw.wayWithoutList().orElseThrow();
    coordinator = raw.find(Setting.RING_COORDINATOR).map(AddressParser::withFixedPort);
    ownAddress = OwnAddress.of(raw);
    raw.find(Setting.SIZE).ifPresent(ValueParser::size);
  }

  @Override
  public Backend backend() {
    return Backend.RING;
  }

  @Override
  public Selection.Chosen choose() {
    SettingValue sizeValue =
        raw.find(Setting.SIZE)
            .or(() -> raw.launcherRank().flatMap(LauncherRank::sizeValue))
            .orElseThrow(() -> lacks(Setting.SIZE, "the number of ranks"));
    int size = ValueParser.size(sizeValue);
    SettingValue rankValue =
        raw.find(Setting.RANK)
            .or(() -> raw.launcherRank().map(launcher -> launcher.among(size, sizeValue)))
            .orElseThrow(() -> lacks(Setting.RANK, "this process's rank, from 0 to " + (size - 1)));
    int rank = ValueParser.rank(rankValue);
    if (rank >= size) {
      throw rankValue.error(
          "that is out of range, since %s. Use a rank from 0 to %s, or raise the size.",
          sizeValue, size - 1);
    }
    return new Selection.Chosen(
        layoutFor(rank, size),
        "The ring is set: %s, %s, and %s.".formatted(way, sizeValue, rankValue));
  }

  @Override
  public List<Setting> unused() {
    return ElasticSettings.OWN;
  }

  private Layout layoutFor(int rank, int size) {
    if (coordinator.isEmpty()) {
      return new ExchangeLayout(rank, size, raw.addressExchange().orElseThrow(), ownAddress);
    }
    AddressParser.requireDialable(raw.get(Setting.RING_COORDINATOR), rank);
    return new CoordinatorLayout(rank, size, coordinator.get(), ownAddress);
  }

  private DistributedConfigurationException lacks(Setting setting, String meaning) {
    return new DistributedConfigurationException(
        "%s, but no %s is set. Set %s to %s, or start the ranks with a launcher such as mpirun, srun or torchrun. %s"
            .formatted(
                way, setting.shortName(), setting.property(), meaning, Setting.OR_RUN_ALONE));
  }
}
