package io.nuvec.distributed.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.Configuration;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.config.Selection;
import io.nuvec.distributed.internal.config.Setting;
import io.nuvec.distributed.internal.config.SettingNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.MutablePropertySources;
import org.springframework.core.env.SimpleCommandLinePropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;
import tools.jackson.databind.json.JsonMapper;

class EnvironmentSettingsTest {
  private static final String SIX_HOSTS = "ring.hosts: '127.0.0.1:{5000..5005}'";

  private final Map<String, Object> variables = new HashMap<>();
  private final Map<String, Object> systemProperties = new HashMap<>();
  private String[] arguments = {};

  @Test
  void eachSourceOverridesTheWeakerOnes() throws IOException {
    String yaml = SIX_HOSTS + ", rank: 0";
    assertThat(layout(yaml).rank()).isEqualTo(0);
    variables.put("MLX_RANK", "1");
    assertThat(layout(yaml).rank()).isEqualTo(1);
    variables.put("NUVEC_DISTRIBUTED_RANK", "2");
    assertThat(layout(yaml).rank()).isEqualTo(2);
    systemProperties.put("nuvec.distributed.rank", "3");
    assertThat(layout(yaml).rank()).isEqualTo(3);
    arguments = new String[] {"--nuvec.distributed.rank=4"};
    assertThat(layout(yaml).rank()).isEqualTo(4);
  }

  @Test
  void aLaunchersHostfileReplacesTheHostsInYaml(@TempDir Path folder) throws IOException {
    Path hostfile = Files.writeString(folder.resolve("h"), "[[\"127.0.0.1:1\"],[\"127.0.0.1:2\"]]");
    variables.putAll(Map.of("MLX_RANK", "1", "MLX_HOSTFILE", hostfile.toString()));

    assertThat(layout(SIX_HOSTS).size()).isEqualTo(2);
  }

  @Test
  void aStrongerListReplacesAWeakerOneWhole() throws IOException {
    String yaml = "rank: 0, ring.hosts: ['127.0.0.1:1', '127.0.0.1:2', '127.0.0.1:3']";
    assertThat(layout(yaml).size()).isEqualTo(3);

    variables.put("NUVEC_DISTRIBUTED_RING_HOSTS_0", "127.0.0.1:4");
    variables.put("NUVEC_DISTRIBUTED_RING_HOSTS_1", "127.0.0.1:5");
    assertThat(layout(yaml).size()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ring.hosts: [['a:1'], ['b:1']]", "ring.hosts: [{a: 1}, {b: 1}]"})
  void hostsThatAreNoFlatListAreRefusedAndNotTakenForNone(String yaml) {
    assertThatThrownBy(() -> read(yaml))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("nuvec.distributed.ring.hosts[0]", "application.yml", "flat list");
  }

  @ParameterizedTest
  @CsvSource({"30, PT30S", "0.5, PT0.5S", "500ms, PT0.5S", "PT1M, PT1M"})
  void aBareDurationIsInSeconds(String text, Duration expected) throws IOException {
    assertThat(read("timeout: " + text).settings().timeout()).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"NUVEC_DISTRIBUTED_FORM_TIMEOUT", "NUVEC_DISTRIBUTED_FORMTIMEOUT"})
  void bothSpellingsOfAVariableWork(String name) throws IOException {
    assertThat(read("formTimeout: 1").settings().formTimeout()).hasSeconds(1);
    variables.put(name, "2");
    assertThat(read("formTimeout: 1").settings().formTimeout()).hasSeconds(2);
  }

  @Test
  void anErrorNamesTheSettingTheValueAndItsSource() {
    assertThatThrownBy(() -> read("timeout: abc"))
        .hasMessageContainingAll("nuvec.distributed.timeout", "abc", "application.yml");
    variables.put("NUVEC_DISTRIBUTED_BACKEND", "mpi");
    assertThatThrownBy(() -> read(""))
        .hasMessageContainingAll("NUVEC_DISTRIBUTED_BACKEND", "mpi", "jaccl");
  }

  @Test
  void placeholdersResolve() throws IOException {
    variables.put("CHOICE", "ring");

    assertThat(read("backend: '${CHOICE}'").backend()).isEqualTo(Backend.RING);
  }

  @Test
  void anUnresolvedPlaceholderIsNeverTakenForTheKey() throws IOException {
    String yaml = "key: '${A_LONG_NAME_THAT_IS_NOT_SET}'";
    assertThatThrownBy(() -> read(yaml))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContaining("placeholder");

    variables.put("NUVEC_DISTRIBUTED_KEY", "literal-${text}-of-a-key");
    assertThat(read(yaml).settings().key()).isEqualTo(new Secret("literal-${text}-of-a-key"));
  }

  @Test
  void aMisspeltSettingFailsTheStartAndItsValueIsNotShown() throws IOException {
    String yaml = "kye: a-secret-of-some-length, startup: wait, template.timeout: 1";

    assertThatThrownBy(() -> read(yaml))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessage(
            "nuvec.distributed.kye is no setting (from application.yml). Write nuvec.distributed.key.");
    assertThat(read(yaml + ", standalone: true").isStandalone()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ringHosts: 'a:1'   | Write nuvec.distributed.ring.hosts.
          call.timeout: 5    | Write nuvec.distributed.call-timeout.
          template.timout: 5 | Write nuvec.distributed.template.timeout.
          rank: [1]          | Write nuvec.distributed.rank.
          elastic: true      | nuvec.distributed.elastic is no setting
          """)
  void aNameThatBootWouldNotBindIsRefused(String yaml, String expected) {
    assertThatThrownBy(() -> read(yaml)).hasMessageContainingAll("is no setting", expected);
  }

  @Test
  void everySourceIsCheckedForUnknownNames() {
    variables.put("NUVEC_DISTRIBUTED_KYE", "1");
    systemProperties.put("nuvec.distribued.rank", "1");
    arguments = new String[] {"--nuvec.distributed.sise=1"};

    assertThatThrownBy(() -> read(""))
        .hasMessageContainingAll(
            "(from the environment). Write NUVEC_DISTRIBUTED_KEY.",
            "(from a system property). Write nuvec.distributed.rank.",
            "(from the command line). Write nuvec.distributed.size.");
  }

  @Test
  void noSpellingThatIsReadIsRefusedNorAreAServicesVariables() throws IOException {
    variables.putAll(
        Map.of(
            "NUVEC_DISTRIBUTED_TEMPLATE_QUEUE_CAPACITY", "5",
            "NUVEC_DISTRIBUTED_FORMTIMEOUT", "5",
            "nuvec_distributed_timeout", "6",
            "NUVEC_DISTRIBUTED_RING_HOSTS_0", "a:1",
            "NUVEC_DISTRIBUTED_SERVICE_HOST", "10.0.0.1",
            "NUVEC_DISTRIBUTED_PORT", "tcp://10.0.0.1:80",
            "NUVEC_DISTRIBUTED_PORT_80_TCP_PROTO", "tcp"));

    Configuration read =
        read(
            "callTimeout: 1_000, template.max_payload_size: 1_000, strict: on, elastic: , jaccl: {}");

    assertThat(read.settings().timeout()).hasSeconds(6);
    assertThat(read.settings().callTimeout()).hasSeconds(1000);
    assertThat(read.isStrict()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"1.10", "010", "0x1F", "1e3", "1_000", "no", "On", "12:30", "+1", ".inf"})
  void textIsTakenAsItWasTyped(String typed) throws IOException {
    assertThat(read("group-id: " + typed).settings().groupId()).isEqualTo(typed);
    assertThat(read("elastic.name: &v " + typed + ", group-id: *v").settings().groupId())
        .isEqualTo(typed);
    assertThat(
            read("elastic.name: " + typed + ", group-id: 'v${nuvec.distributed.elastic.name}'")
                .settings()
                .groupId())
        .isEqualTo("v" + typed);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"0123456701234567012345670123", "0x1F1F1F1F1F1F1F1F", "1234567890123456e12"})
  void aKeyIsTakenAsItWasTyped(String typed) throws IOException {
    assertThat(read("key: " + typed).settings().key()).isEqualTo(new Secret(typed));
  }

  @Test
  void aNumberIsDecimalOrRefused() throws IOException {
    assertThat(layout("ring.hosts: 'a:{1..20}', rank: 010").rank()).isEqualTo(10);
    assertThatThrownBy(() -> read("rank: 0x1F")).hasMessageContaining("rank is '0x1F'");
    assertThatThrownBy(() -> read("timeout: 1:30")).hasMessageContaining("timeout is '1:30'");
    assertThatThrownBy(() -> read("template.queue-capacity: 0100"))
        .hasMessageContaining("is written 0100, which YAML reads as 64");
  }

  @Test
  void textThatCannotBeRecoveredIsRefusedUnlessItIsOverridden() throws IOException {
    systemProperties.put("nuvec.distributed.group-id", 1.1); // As a config server gives it.
    assertThatThrownBy(() -> read("")).hasMessageContainingAll("group-id", "in quotes");

    arguments = new String[] {"--nuvec.distributed.group-id=1.10"};
    assertThat(read("").settings().groupId()).isEqualTo("1.10");
  }

  @Test
  void anElasticGroupIsNamedAfterTheApplicationByDefault() throws IOException {
    assertThat(((ElasticLayout) layout("elastic.store: jdbc")).name()).isEqualTo("default");
    variables.put("SPRING_APPLICATION_NAME", "search");
    assertThat(((ElasticLayout) layout("elastic.store: jdbc")).name()).isEqualTo("search");
    assertThat(((ElasticLayout) layout("elastic: {store: jdbc, name: b}")).name()).isEqualTo("b");
  }

  @Test
  void theVersionIsTheApplicationsByDefaultAndAsItWasTyped() throws IOException {
    assertThat(read("").settings().appVersion()).isNull();
    assertThat(read("app-version: 1.10").settings().appVersion()).isEqualTo("1.10");
    assertThat(read("}\nspring.application: {version: 2.10").settings().appVersion())
        .isEqualTo("2.10");

    variables.put("SPRING_APPLICATION_VERSION", "${version}");
    assertThat(read("").settings().appVersion()).isNull();
    variables.put("SPRING_APPLICATION_VERSION", "3");
    assertThat(read("standalone: true").settings().appVersion()).isEqualTo("3");
    assertThat(read("app-version: ''").settings().appVersion()).isNull();
    assertThatThrownBy(() -> read("app-version: " + "v".repeat(257)))
        .hasMessageContainingAll("app-version", "the limit is 256");
  }

  @Test
  void theMetadataDescribesEverySetting() throws IOException {
    byte[] json =
        Files.readAllBytes(Path.of("target/classes/META-INF/spring-configuration-metadata.json"));
    List<String> described =
        JsonMapper.shared().readTree(json).get("properties").values().stream()
            .filter(property -> property.has("description"))
            .map(property -> property.get("name").asString())
            .toList();

    assertThat(described)
        .containsAll(Stream.of(Setting.values()).map(Setting::property).toList())
        .contains(
            "nuvec.distributed.enabled",
            "nuvec.distributed.startup",
            "nuvec.distributed.reform.enabled");
    assertThat(described)
        .filteredOn(name -> name.startsWith("nuvec.distributed."))
        .as("a name that SettingNames lacks would be refused as misspelt")
        .containsExactlyInAnyOrderElementsOf(SettingNames.all());
  }

  private Layout layout(String yaml) throws IOException {
    return ((Selection.Chosen) read(yaml).select(true, Backend.ANY)).layout();
  }

  private Configuration read(String yaml) throws IOException {
    ConfigurableEnvironment environment = new AbstractEnvironment() {};
    MutablePropertySources sources = environment.getPropertySources();
    sources.addLast(new SimpleCommandLinePropertySource(arguments));
    sources.addLast(new MapPropertySource("systemProperties", systemProperties));
    sources.addLast(new SystemEnvironmentPropertySource("systemEnvironment", variables));
    byte[] file = ("nuvec.distributed: {" + yaml + "}").getBytes(UTF_8);
    new YamlPropertySourceLoader()
        .load("application.yml", new ByteArrayResource(file))
        .forEach(sources::addLast);
    ConfigurationPropertySources.attach(environment);
    return ConfigAccess.of(EnvironmentSettings.read(environment, GroupConfig.builder()));
  }
}
