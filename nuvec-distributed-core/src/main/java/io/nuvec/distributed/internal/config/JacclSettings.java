package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import io.nuvec.distributed.internal.config.JacclLayout.QueuePairChoice;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** The settings of a group that is joined by RDMA cables. */
final class JacclSettings implements BackendSettings {
  /** The verbs API holds the index in one byte. */
  private static final int LAST_GID_INDEX = 255;

  private final RawSettings raw;
  private final Optional<HostPort> coordinator;
  private final boolean preferRing;
  private final QueuePairChoice queuePair;
  private final OptionalInt gidIndex;

  JacclSettings(RawSettings raw) {
    this.raw = raw;
    coordinator = raw.find(Setting.JACCL_COORDINATOR).map(AddressParser::withFixedPort);
    preferRing = ValueParser.flag(raw.get(Setting.JACCL_PREFER_RING));
    queuePair = ValueParser.choice(raw.get(Setting.JACCL_QUEUE_PAIR), QueuePairChoice.class);
    gidIndex =
        raw.find(Setting.JACCL_GID_INDEX).stream()
            .mapToInt(value -> ValueParser.number(value, 0, LAST_GID_INDEX))
            .findFirst();
    raw.findJacclRank().ifPresent(ValueParser::rank);
    raw.find(Setting.JACCL_DEVICES).ifPresent(ValueParser::path);
  }

  @Override
  public Backend backend() {
    return Backend.JACCL;
  }

  @Override
  public List<String> missing() {
    List<String> missing = new ArrayList<>();
    if (raw.findJacclRank().isEmpty() && raw.launcherRank().isEmpty()) {
      missing.add("a rank (" + Setting.RANK.names(RawSettings.JACCL_RANK) + ")");
    }
    if (!raw.has(Setting.JACCL_DEVICES)) {
      missing.add("a device file (" + Setting.JACCL_DEVICES.names() + ")");
    }
    if (coordinator.isEmpty()) {
      missing.add("a coordinator (" + Setting.JACCL_COORDINATOR.names() + ")");
    }
    return missing;
  }

  @Override
  public Selection.Chosen choose() {
    SettingValue file = raw.get(Setting.JACCL_DEVICES);
    SettingValue wire = raw.get(Setting.WIRE);
    if (ValueParser.choice(wire, WireChoice.class) == WireChoice.MLX) {
      throw wire.error(
          "JACCL cannot share a group with MLX processes. Unset it, or use the ring backend.");
    }
    CableMatrix cables = DeviceFile.read(file);
    SettingValue rankValue =
        raw.findJacclRank()
            .orElseGet(() -> raw.launcherRank().orElseThrow().among(cables.size(), file));
    int rank = ValueParser.rankAmong(rankValue, cables.size(), file);
    SettingValue address = raw.get(Setting.JACCL_COORDINATOR);
    AddressParser.requireDialable(address, rank);
    return new Selection.Chosen(
        cables.layoutFor(rank, preferRing, coordinator.orElseThrow(), queuePair, gidIndex),
        "JACCL is set: %s, %s, and %s.".formatted(file, address, rankValue));
  }

  @Override
  public List<Setting> unused() {
    return List.of(Setting.SIZE, Setting.RING_COORDINATOR, Setting.ELASTIC_STORE);
  }
}
