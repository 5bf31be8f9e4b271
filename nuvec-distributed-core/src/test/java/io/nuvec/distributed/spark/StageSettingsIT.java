package io.nuvec.distributed.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.config.SettingValue;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("loopback-only")
@Tag("spark")
class StageSettingsIT {
  @ParameterizedTest
  @CsvSource({
    "timeout, 5s, executor",
    "ring.advertise, :7000, executor:7000",
    "ring.listen, 0.0.0.0:7000, executor",
    "ring.listen, [::]:7000, executor",
    "ring.advertise, ' :7000 ', executor:7000",
    "ring.advertise, '', executor",
    "ring.advertise, eth1, eth1",
    "ring.advertise, 10.1.0.0/16:7000, 10.1.0.0/16:7000",
    "ring.listen, 10.1.0.7, "
  })
  void sparksAddressIsAdvertisedUnlessASettingNamesAHost(
      String name, String value, String expected) {
    StageSettings settings = new StageSettings(new SparkConf(false), Map.of(name, value));

    Optional<SettingValue> found =
        ConfigAccess.rawOf(settings.builderAt("executor")).find(Setting.RING_ADVERTISE);

    assertThat(found.map(SettingValue::text).orElse(null)).isEqualTo(expected);
  }
}
