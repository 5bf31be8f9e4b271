package io.nuvec.distributed.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.actuate.autoconfigure.context.properties.ConfigurationPropertiesReportEndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.env.EnvironmentEndpointAutoConfiguration;
import org.springframework.boot.actuate.context.properties.ConfigurationPropertiesReportEndpoint;
import org.springframework.boot.actuate.env.EnvironmentEndpoint;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.support.SpringApplicationJsonEnvironmentPostProcessor;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import tools.jackson.databind.json.JsonMapper;

class KeySanitizerTest {
  private static final String KEY = "SECRET-of-the-group";

  /** Variables, and the properties below them. Whatever holds a key has the word SECRET in it. */
  record Case(Map<String, Object> variables, Map<String, Object> properties) {}

  static Stream<Case> cases() {
    return Stream.of(
        new Case(Map.of("NUVEC_DISTRIBUTED_KEY", KEY), Map.of()),
        new Case(Map.of("nuvec_distributed_key", KEY + "\n"), Map.of()),
        new Case(Map.of(), Map.of("Nuvec.Distributed.KEY", KEY)),
        new Case(Map.of(), Map.of("nuvec.distributed[key]", KEY)),
        new Case(
            Map.of("NUVEC_DISTRIBUTED_KEY", KEY, "OLD", "overridden-SECRET"),
            Map.of("nuvec.distributed.key", "${OLD}")),
        new Case(
            Map.of("ONE", "first-SECRET", "TWO", "${THREE}", "THREE", "SECRET-second"),
            Map.of("nuvec.distributed.key", "${ONE}${TWO}")),
        new Case(
            Map.of("JAVA_TOOL_OPTIONS", "-Xmx1g -Dnuvec.distributed.key='SECRET'-of-the-group"),
            Map.of("nuvec.distributed.key", KEY, "sun.java.command", "app.jar --k=" + KEY)),
        new Case(
            Map.of(
                "SPRING_APPLICATION_JSON",
                "{\"nuvec\":{\"distributed\":{\"rank\":0,\"key\":\"SECRET\\u002dof-the-group\"}}}"),
            Map.of()));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void noEndpointShowsTheKey(Case given) {
    new ApplicationContextRunner()
        .withConfiguration(
            AutoConfigurations.of(
                KeySanitizerAutoConfiguration.class,
                EnvironmentEndpointAutoConfiguration.class,
                ConfigurationPropertiesReportEndpointAutoConfiguration.class))
        .withUserConfiguration(Copying.class)
        .withPropertyValues(
            "management.endpoints.web.exposure.include=*",
            "management.endpoint.env.show-values=always",
            "management.endpoint.configprops.show-values=always",
            "app.copy=${nuvec.distributed.key}",
            "app.other=in plain sight")
        .withInitializer(context -> setSources(context.getEnvironment(), given))
        .run(
            context -> {
              EnvironmentEndpoint env = context.getBean(EnvironmentEndpoint.class);
              var report = context.getBean(ConfigurationPropertiesReportEndpoint.class);

              assertThat(Stream.of(env.environment(null), report.configurationProperties()))
                  .map(JsonMapper.shared()::writeValueAsString)
                  .allSatisfy(json -> assertThat(json).contains("in plain sight"))
                  .allSatisfy(json -> assertThat(json).doesNotContain("SECRET"));
            });
  }

  private static void setSources(ConfigurableEnvironment environment, Case given) {
    var sources = environment.getPropertySources();
    sources.remove("systemProperties");
    sources.replace(
        "systemEnvironment",
        new SystemEnvironmentPropertySource("systemEnvironment", given.variables()));
    sources.addLast(new MapPropertySource("file", given.properties()));
    new SpringApplicationJsonEnvironmentPostProcessor()
        .postProcessEnvironment(environment, new SpringApplication());
  }

  @ConfigurationProperties("app")
  public record AppProperties(String copy, String other) {}

  @EnableConfigurationProperties(AppProperties.class)
  static final class Copying {}
}
