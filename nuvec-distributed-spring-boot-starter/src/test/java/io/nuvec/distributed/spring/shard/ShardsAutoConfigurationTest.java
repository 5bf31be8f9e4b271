package io.nuvec.distributed.spring.shard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spring.NuvecDistributedAutoConfiguration;
import io.nuvec.distributed.spring.template.GroupListener;
import io.nuvec.distributed.spring.template.GroupTemplateAutoConfiguration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.javapoet.ClassName;

class ShardsAutoConfigurationTest {
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withPropertyValues("nuvec.distributed.standalone=true")
          .withConfiguration(
              AutoConfigurations.of(
                  NuvecDistributedAutoConfiguration.class,
                  GroupTemplateAutoConfiguration.class,
                  ShardsAutoConfiguration.class));

  static class Two {
    @Bean
    Shards<String> names() {
      return Shards.of(2, shard -> "name " + shard);
    }

    @Bean
    Shards<Integer> numbers() {
      return Shards.of(3, shard -> shard).copies(1);
    }

    @ShardListener(value = "get", shards = "names")
    String name(String state) {
      return state;
    }

    @ShardListener(value = "get", shards = "numbers")
    float[] number(int state, float[] request) {
      return state == 0 ? null : new float[] {state * request[0]};
    }
  }

  static class Unnamed {
    @ShardListener("other")
    void other(String state) {}
  }

  static class RequestFirst {
    @ShardListener(value = "other", shards = "names")
    void other(Long request, String state) {}
  }

  static class WithGroup {
    @ShardListener(value = "other", shards = "names")
    void other(String state, Group group) {}
  }

  public static class Bound {
    public record Query(List<Range> ranges) {}

    public record Range(int from) {}

    public record Hit(int id) {}

    public record Change(int id) {}

    @GroupListener("search")
    List<Hit> search(Query query) {
      return List.of();
    }

    @ShardListener("change")
    void change(String state, Change change) {}
  }

  @Test
  void eachBeanHasItsOwnListeners() {
    runner
        .withUserConfiguration(Two.class)
        .run(
            context -> {
              Shards<?> names = context.getBean("names", Shards.class);
              Shards<?> numbers = context.getBean("numbers", Shards.class);
              assertThat(names.invokeEach("get", null, String.class))
                  .containsExactly("name 0", "name 1");
              assertThat(
                      numbers.invokeEach(
                          "get", new float[] {2}, new ParameterizedTypeReference<List<Float>>() {}))
                  .containsExactly(null, List.of(2f), List.of(4f));
            });
  }

  @Test
  void aMethodThatCannotBeAListenerFailsTheStart() {
    assertFails("needs a bean of type Shards", Unnamed.class);
    assertFails(
        "must say in 'shards' which it belongs to, of [names, numbers]", Two.class, Unnamed.class);
    assertFails(
        "must take the state of 'names' first, which is a java.lang.String",
        Two.class,
        RequestFirst.class);
    assertFails("and then at most one request", Two.class, WithGroup.class);
  }

  @Test
  void theShardOfAKeyIsItsUnsignedCrc32() {
    Shards<String> shards = Shards.of(1000, shard -> "");
    assertThat(shards.shardOf("123456789")).isEqualTo((int) (0xCBF43926L % 1000));
    assertThat(shards.shardOf("\u00e9")).isEqualTo((int) (0x0E048D3EL % 1000));
  }

  @Test
  void badArgumentsAndShardsThatAreNoBeanAreErrors() {
    Shards<String> shards = Shards.of(1, shard -> "");
    assertThatThrownBy(() -> Shards.of(0, shard -> "")).hasMessageContaining("Give 1 to 16384");
    assertThatThrownBy(() -> shards.copies(0)).hasMessageContaining("copies is 0");
    assertThatThrownBy(() -> shards.update("a", "b", null))
        .hasMessageContaining("Declare them as a bean");
  }

  @Test
  void aotProcessingFindsListenersAndTheirPayloads() {
    var generation =
        new DefaultGenerationContext(
            new NameGenerator(ClassName.get(Bound.class)), new InMemoryGeneratedFiles());
    try (var context = new AnnotationConfigApplicationContext()) {
      context.register(Bound.class);
      new ApplicationContextAotGenerator().processAheadOfTime(context, generation);
    }
    RuntimeHints hints = generation.getRuntimeHints();
    var reflection = RuntimeHintsPredicates.reflection();
    assertThat(hints)
        .matches(reflection.onMethodInvocation(Bound.class, "search"))
        .matches(reflection.onMethodInvocation(Bound.class, "change"))
        .matches(reflection.onMethodInvocation(Bound.Range.class, "from"))
        .matches(reflection.onMethodInvocation(Bound.Hit.class, "id"))
        .matches(reflection.onMethodInvocation(Bound.Change.class, "id"));
  }

  private void assertFails(String message, Class<?>... beans) {
    runner
        .withUserConfiguration(beans)
        .run(context -> assertThat(context).getFailure().hasStackTraceContaining(message));
  }
}
