package io.nuvec.distributed.cli;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.Configuration;
import io.nuvec.distributed.internal.config.RawSettings;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.config.SettingValue;
import io.nuvec.distributed.internal.config.UnknownNames;
import java.util.Map;
import java.util.Optional;

/** Lists every setting with its origin, and all that is wrong with them rather than the first. */
final class SettingsCheck {
  private static final Map<Setting, String> DERIVED_DEFAULTS =
      Map.of(
          Setting.FORM_TIMEOUT,
          "as timeout",
          Setting.ENCRYPT,
          "between hosts; with a key, everywhere");

  private SettingsCheck() {}

  /** The settings of this process, if they can be used. */
  static Optional<Configuration> run(Report report) {
    RawSettings given = RawSettings.ofThisProcess();
    Report.Table table = report.table("settings", "name", "value", "origin");
    for (Setting setting : Setting.values()) {
      Optional<SettingValue> value =
          given
              .find(setting)
              .or(() -> setting == Setting.RANK ? given.findJacclRank() : Optional.empty());
      String derived = DERIVED_DEFAULTS.get(setting);
      table.add(
          setting.shortName(),
          value.map(SettingValue::shown).orElse(derived),
          value.map(SettingValue::origin).orElse(derived == null ? null : "the default"));
      value.ifPresent(one -> checkAlone(one, report));
    }
    UnknownNames.inThisProcess().problems().forEach(report::problem);
    return check(given, report);
  }

  private static void checkAlone(SettingValue value, Report report) {
    RawSettings alone = new RawSettings();
    alone.set(value.setting(), value.text(), value.origin());
    check(alone, report);
  }

  private static Optional<Configuration> check(RawSettings given, Report report) {
    try {
      return Optional.of(new Configuration(given));
    } catch (DistributedConfigurationException e) {
      report.problem(e);
      return Optional.empty();
    }
  }
}
