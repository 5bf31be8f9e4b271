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
  void aMisspeltSettingIsWarnedOfWithoutItsValue() throws Exception {
    variables.put("NUVEC_DISTRIBUTED_CALL_TIMEOUT", "5");

    String log =
        Output.of(() -> read("kye: a-secret-of-some-length, startup: wait, template.timeout: 1"));

    assertThat(log.lines().filter(line -> line.contains("is no setting")))
        .singleElement()
        .asString()
        .contains("nuvec.distributed.kye")
        .doesNotContain("a-secret");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ringHosts: 'a:1'   | Write nuvec.distributed.ring.hosts.
          call.timeout: 5    | Write nuvec.distributed.call-timeout.
          template.timout: 5 | nuvec.distributed.template.timout
          rank: [1]          | Write nuvec.distributed.rank.
          """)
  void aNameThatBootWouldNotBindIsWarnedOf(String yaml, String expected) throws Exception {
    assertThat(Output.of(() -> read(yaml))).contains("is no setting", expected);
  }

  @Test
  void noSpellingThatIsReadIsWarnedOf() throws Exception {
    variables.putAll(
        Map.of(
            "NUVEC_DISTRIBUTED_TEMPLATE_QUEUE_CAPACITY", "5",
            "NUVEC_DISTRIBUTED_FORMTIMEOUT", "5",
            "NUVEC_DISTRIBUTED_RING_HOSTS_0", "a:1"));
    String yaml =
        "callTimeout: 0.50, template.max_payload_size: 1_000, strict: no, group-id: 1.1, rank: 07";

    assertThat(Output.of(() -> read(yaml))).doesNotContain("nuvec.distributed.");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          group-id: 1.10                      | is written 1.10, which YAML reads as 1.1
          group-id: &version 1e3              | is written 1e3, which YAML reads as 1000.0
          group-id: no                        | is written no, which YAML reads as false
          rank: 010                           | is written 010, which YAML reads as 8
          template.queue-capacity: 0100       | is written 0100, which YAML reads as 64
          key: 0123456701234567012345670123   | key (from application.yml) was not read as text
          """)
  void aValueThatYamlChangedIsWarnedOf(String yaml, String expected) throws Exception {
    assertThat(Output.of(() -> read(yaml)))
        .contains(expected, "in quotes")
        .doesNotContain("01234567");
  }

  @Test
  void anElasticGroupIsNamedAfterTheApplicationByDefault() throws IOException {
    assertThat(((ElasticLayout) layout("elastic.store: jdbc")).name()).isEqualTo("default");
    variables.put("SPRING_APPLICATION_NAME", "search");
    assertThat(((ElasticLayout) layout("elastic.store: jdbc")).name()).isEqualTo("search");
    assertThat(((ElasticLayout) layout("elastic: {store: jdbc, name: b}")).name()).isEqualTo("b");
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
        .as("a name that SettingNames lacks would be warned of as misspelt")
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
    return ConfigAccess.of(EnvironmentSettings.read(environment, GroupConfig.builder()));
  }
}
