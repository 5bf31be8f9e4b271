package io.nuvec.distributed.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.GroupSettings.Encryption;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import io.nuvec.distributed.internal.config.Secret;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GroupConfigTest {
  private static final String KEY = "correct horse battery";

  @Test
  void hasDefaults() {
    GroupConfig config = GroupConfig.builder().build();

    assertThat(config.backend()).isEqualTo(Backend.ANY);
    assertThat(config.isStrict()).isFalse();
    Duration timeout = Duration.ofSeconds(30);
    assertThat(ConfigAccess.of(config).settings())
        .isEqualTo(
            new GroupSettings(
                timeout,
                timeout,
                Duration.ofMinutes(10),
                null,
                Encryption.BETWEEN_HOSTS,
                "",
                WireChoice.AUTO,
                true,
                false,
                null));
  }

  @Test
  void formTimeoutFollowsTimeoutUnlessSet() {
    GroupConfig.Builder builder = GroupConfig.builder().timeout(Duration.ofMillis(1500));

    assertThat(builder.build().formTimeout()).hasMillis(1500);
    assertThat(builder.formTimeout(Duration.ofHours(2)).build().formTimeout()).hasHours(2);
  }

  @Test
  void isNotChangedByItsBuilders() {
    GroupConfig.Builder builder = GroupConfig.builder().strict(true).backend(Backend.RING);
    GroupConfig config = builder.build();

    builder.strict(false);
    GroupConfig changed = config.toBuilder().callTimeout(Duration.ofSeconds(3)).build();

    assertThat(changed.isStrict()).isTrue();
    assertThat(changed.callTimeout()).hasSeconds(3);
    assertThat(config).hasToString("GroupConfig[backend=RING, strict=true]");
  }

  @ParameterizedTest
  @CsvSource({
    "30, PT30S", "0.5, PT0.5S", ".5, PT0.5S", "500ms, PT0.5S", "PT1M, PT1M", "pt1m, PT1M",
    "' 10 MIN ', PT10M", "1.5h, PT90M", "2d, PT48H", "1e3, PT1000S", "'\"7\"', PT7S",
        "250us, PT0.00025S"
  })
  void readsDurations(String text, Duration expected) {
    assertThat(GroupConfig.from(Map.of("nuvec.distributed.timeout", text)::get).timeout())
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          timeout           | 0            | more than zero
          timeout           | -1           | more than zero
          timeout           | PT-1S        | more than zero
          timeout           | abc          | Give seconds
          timeout           | ''           | Give seconds
          timeout           | 0,5          | Give seconds
          form-timeout      | NaN          | Give seconds
          call-timeout      | Infinity     | Give seconds
          call-timeout      | 1e99         | 100 years
          call-timeout      | 1e999999999  | Give seconds
          backend           | mpi          | Use any, ring or jaccl
          wire              | tcp          | Use auto, mlx or nuvec
          jaccl.queue-pair  | ud           | Use auto, uc or rc
          strict            | maybe        | neither true nor false
          rank              | -1           | whole number
          rank              | 1.0          | whole number
          rank              | 1024         | limit is 1024
          ring.hostfile     | ''           | unset it
          jaccl.coordinator | node0        | has no port
          jaccl.coordinator | node0:0      | fixed port
          jaccl.gid-index   | 256          | from 0 to 255
          ring.listen       | a:b          | bad port
          ring.listen       | 7000         | is not a host
          insecure          | maybe        | true
          """)
  void badValueNamesSettingValueOriginAndWayOut(String name, String value, String wayOut) {
    String property = "nuvec.distributed." + name;
    GroupConfig.Builder builder =
        GroupConfig.builder().read("app.properties", Map.of(property, value)::get);

    assertThatThrownBy(builder::build)
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageStartingWith(property + " is '" + value + "' (from app.properties): ")
        .hasMessageContaining(wayOut);
  }

  @Test
  void readsValuesInAnyCaseAndPadding() {
    GroupConfig config =
        GroupConfig.builder()
            .set("backend", " Jaccl\r\n")
            .set("nuvec.distributed.strict", "\uFEFFYES")
            .set("sharedMemory", "'Off'")
            .build();

    assertThat(config.backend()).isEqualTo(Backend.JACCL);
    assertThat(config.isStrict()).isTrue();
    assertThat(ConfigAccess.of(config).settings().sharedMemory()).isFalse();
  }

  @Test
  void unknownSettingListsTheKnownOnes() {
    assertThatThrownBy(() -> GroupConfig.builder().set("timout", "1"))
        .hasMessageContainingAll("'timout'", "form-timeout");
  }

  @ParameterizedTest
  @ValueSource(strings = {"NUVEC_DISTRIBUTED_CALL_TIMEOUT", "NUVEC_DISTRIBUTED_CALLTIMEOUT"})
  void readsVariablesInBothSpellings(String name) {
    assertThat(GroupConfig.builder().readVariables(Map.of(name, "4")::get).build().callTimeout())
        .hasSeconds(4);
  }

  @ParameterizedTest
  @ValueSource(strings = {KEY, KEY + "\n", KEY + "\r\n", "\uFEFF " + KEY + " \n\n"})
  void keyFromAFileIsTheSameKey(String text) {
    assertThat(settingsOf(GroupConfig.builder().key(text)).key()).isEqualTo(new Secret(KEY));
  }

  @Test
  void encryptNeedsNoKeyButTheNuvecWire() {
    GroupConfig.Builder builder = GroupConfig.builder().set("encrypt", "true");

    assertThat(settingsOf(builder).encryption()).isEqualTo(Encryption.ALL);
    assertThatThrownBy(builder.set("wire", "mlx")::build)
        .hasMessageContaining("cannot be encrypted");
  }

  @Test
  void keyEncryptsEverythingUnlessToldOtherwise() {
    GroupConfig.Builder keyed = GroupConfig.builder().key(KEY);

    assertThat(settingsOf(keyed).encryption()).isEqualTo(Encryption.ALL);
    assertThat(settingsOf(keyed.set("encrypt", "true")).encryption()).isEqualTo(Encryption.ALL);
    assertThat(settingsOf(keyed.set("encrypt", "false")).encryption()).isEqualTo(Encryption.NONE);
  }

  @ParameterizedTest
  @CsvSource({
    "'', empty",
    "'  ', empty",
    "hunter2-hunter2, too short",
    "${hunter2_in_a_vault}, placeholder"
  })
  void badKeyIsRefusedUnseen(String key, String cause) {
    assertThatThrownBy(GroupConfig.builder().key(key)::build)
        .hasMessageContainingAll("nuvec.distributed.key", cause)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void keyIsNeverShown() {
    GroupConfig config = GroupConfig.builder().key(KEY).build();

    assertThat(config).hasToString("GroupConfig[key=******]");
    assertThat(ConfigAccess.of(config).settings().toString()).doesNotContain("horse");
  }

  @ParameterizedTest
  @ValueSource(strings = {"key", "group-id"})
  void mlxWireContradictsWhatOnlyOursCarries(String setting) {
    assertThatThrownBy(GroupConfig.builder().set("wire", "mlx").set(setting, KEY)::build)
        .hasMessageContainingAll("wire is 'mlx'", "nuvec.distributed." + setting, "Unset one")
        .message()
        .matches(message -> message.contains(KEY) == setting.equals("group-id"));
  }

  @Test
  void groupIdHasALimit() {
    String longest = "v".repeat(256);

    assertThat(settingsOf(GroupConfig.builder().groupId(longest)).groupId()).isEqualTo(longest);
    assertThatThrownBy(GroupConfig.builder().groupId(longest + "v")::build)
        .hasMessageContaining("the limit is 256");
  }

  private static GroupSettings settingsOf(GroupConfig.Builder builder) {
    return ConfigAccess.of(builder.build()).settings();
  }
}
