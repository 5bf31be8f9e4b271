package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import java.util.List;
import java.util.stream.Stream;

/** The settings of an elastic group. */
final class ElasticSettings implements BackendSettings {
  /** Those that mean nothing without a store. The name is not among them: Spring always sets it. */
  static final List<Setting> OWN =
      List.of(
          Setting.ELASTIC_MIN_SIZE,
          Setting.ELASTIC_MAX_SIZE,
          Setting.ELASTIC_JOIN_DELAY,
          Setting.ELASTIC_MEMBER_ID);

  private static final String FILE = "file:";

  private final RawSettings raw;
  private final ElasticLayout layout;

  ElasticSettings(RawSettings raw) {
    this.raw = raw;
    SettingValue store = raw.get(Setting.ELASTIC_STORE);
    SettingValue minSize = raw.get(Setting.ELASTIC_MIN_SIZE);
    SettingValue maxSize = raw.get(Setting.ELASTIC_MAX_SIZE);
    layout =
        new ElasticLayout(
            raw.store().isPresent() ? store.text() : locationOf(store),
            raw.store().orElse(null),
            ValueParser.name(raw.get(Setting.ELASTIC_NAME)),
            ValueParser.size(minSize),
            ValueParser.size(maxSize),
            Durations.delayOf(raw.get(Setting.ELASTIC_JOIN_DELAY)),
            raw.find(Setting.ELASTIC_MEMBER_ID).map(ValueParser::name).orElse(null),
            OwnAddress.of(raw));
    if (layout.minSize() > layout.maxSize()) {
      throw minSize.error(
          "the group could never be up, since " + maxSize + ". Change one of the two.");
    }
  }

  @Override
  public Backend backend() {
    return Backend.RING;
  }

  @Override
  public Selection.Chosen choose() {
    return new Selection.Chosen(
        layout,
        "An elastic group is set: %s, and %s."
            .formatted(raw.get(Setting.ELASTIC_STORE), raw.get(Setting.ELASTIC_NAME)));
  }

  @Override
  public List<Setting> unused() {
    // A launcher sets MLX_RANK for any command, so that says nothing of what the user expects.
    return Stream.of(Setting.RANK, Setting.SIZE)
        .filter(
            setting ->
                raw.has(setting) && !setting.mlxVariables().contains(raw.get(setting).origin()))
        .toList();
  }

  private static String locationOf(SettingValue store) {
    String kind = UserText.lowerCase(store.text());
    if (kind.equals("jdbc") || kind.equals("kubernetes")) {
      return kind;
    }
    if (kind.startsWith("jdbc:")) {
      throw store.error("write jdbc alone. The database is that of the application's DataSource.");
    }
    String folder =
        kind.startsWith(FILE) ? UserText.strip(store.text().substring(FILE.length())) : "";
    if (folder.isEmpty()) {
      throw store.error("there is no such store. Use file:FOLDER, jdbc or kubernetes.");
    }
    return FILE + ValueParser.path(folder, store);
  }
}
