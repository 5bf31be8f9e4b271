package io.nuvec.distributed.spring.template;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.nuvec.distributed.spring.Instances;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.ConfigurableApplicationContext;

/** An old and a new version of an application, side by side as in a rolling update. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@SuppressWarnings("SameNameButDifferent") // As two versions of a class have.
class VersionsTest {
  static class Old {
    enum Order {
      NEAREST
    }

    @JsonIgnoreProperties(ignoreUnknown = true)
    record Range(int from) {}

    record Query(String text, Order order, List<Range> ranges) {
      public boolean isValid() {
        return true;
      }
    }

    record Hit(String text) {}

    final AtomicInteger runs = new AtomicInteger();

    @GroupListener(value = "search", concurrency = 2)
    Hit search(Query query) {
      runs.incrementAndGet();
      return new Hit(query.text());
    }

    @GroupListener("count")
    int count() {
      return runs.incrementAndGet();
    }
  }

  static class New {
    enum Order {
      NEAREST,
      NEWEST
    }

    record Range(int from, int to) {}

    record Query(
        String text, Order order, List<Range> ranges, String filter, int limit, boolean exact) {
      public boolean isValid() {
        return true;
      }
    }

    record Hit(String text, int score) {}

    record Filter(String label) {}

    final AtomicInteger runs = new AtomicInteger();

    @GroupListener(value = "search", concurrency = 2)
    Hit search(Query query) {
      runs.incrementAndGet();
      return new Hit(query.text(), 1 + query.limit());
    }

    @GroupListener("count")
    int count(Filter filter) {
      return runs.incrementAndGet();
    }

    @GroupListener("purge")
    void purge() {
      runs.incrementAndGet();
    }
  }

  private Instances instances;
  private ConfigurableApplicationContext before;
  private ConfigurableApplicationContext after;

  @BeforeAll
  void start(@TempDir Path folder) {
    instances = new Instances(folder);
    before = instances.join("old", Old.class, "app-version=1.9");
    after = instances.join("new", New.class, "app-version=1.10");
  }

  @AfterAll
  void close() {
    instances.close();
  }

  @Test
  void oldRequestsWorkOnBothAndTheMissingFieldsAreZero() {
    Old.Query query = new Old.Query("a", Old.Order.NEAREST, List.of(new Old.Range(1)));
    assertThat(template(after).invokeAll("search", Map.of("text", "a"), New.Hit.class))
        .containsExactly(new New.Hit("a", 0), new New.Hit("a", 1));
    assertThat(template(before).invokeAll("search", query, Old.Hit.class))
        .containsExactly(new Old.Hit("a"), new Old.Hit("a"));
    assertThat(template(before).invokeAll("count", null, int.class)).hasSize(2);
  }

  @Test
  void newFieldsThatHoldNoValueWorkOnBoth() {
    New.Query query =
        new New.Query("a", New.Order.NEAREST, List.of(new New.Range(1, 0)), null, 0, false);
    assertThat(template(after).invokeAll("search", query, New.Hit.class)).hasSize(2);
    assertThat(template(after).invokeAll("count", new New.Filter(null), int.class)).hasSize(2);
  }

  Stream<Arguments> newRequests() {
    return Stream.of(
        Arguments.of("search", new New.Query("a", null, null, "red", 0, false), "'filter'"),
        Arguments.of("search", new New.Query("a", null, null, "", 0, false), "'filter'"),
        Arguments.of(
            "search", new New.Query("a".repeat(5000), null, null, null, 3, false), "'limit'"),
        Arguments.of("search", new New.Query("a", null, null, null, 0, true), "'exact'"),
        Arguments.of(
            "search",
            new New.Query("a", null, List.of(new New.Range(1, 2)), null, 0, false),
            "'to'"),
        Arguments.of(
            "search", new New.Query("a", New.Order.NEWEST, null, null, 0, false), "NEWEST"),
        Arguments.of("count", new New.Filter("red"), "takes no request"),
        Arguments.of("purge", null, "has no such listener"));
  }

  @ParameterizedTest(name = "{0}: {2}")
  @MethodSource("newRequests")
  void whatTheOldMemberWouldNotFollowRunsNowhere(String listener, Object request, String cause) {
    int runs = runs();
    assertThatThrownBy(() -> template(after).invoke(listener, request))
        .isInstanceOf(IncompatibleMemberException.class)
        .hasMessageContainingAll("member old (rank 0), of version 1.9,", cause);
    assertThatThrownBy(() -> template(after).invokeAllSettled(listener, request, Object.class))
        .isInstanceOf(IncompatibleMemberException.class);
    template(after).invoke("count", null);
    assertThat(runs()).isEqualTo(runs + 2);
  }

  @Test
  void theCodeTellsVersionsApartThatHaveNoNameAndTheNewRequestWorksAtTheEnd(@TempDir Path folder) {
    try (Instances unnamed = new Instances(folder)) {
      var old = unnamed.join("old", Old.class);
      GroupTemplate template = template(unnamed.join("new", New.class));
      New.Query query = new New.Query("a", null, null, null, 3, false);
      assertThatThrownBy(() -> template.invoke("search", query))
          .hasMessageContainingAll("member old", "'limit'");
      old.close();
      assertThat(template.invokeAll("search", query, New.Hit.class))
          .containsExactly(new New.Hit("a", 4));
      assertThatThrownBy(() -> template.invoke("search", Map.of("limmit", 3)))
          .hasMessageContainingAll("member new", "'limmit'");
    }
  }

  private int runs() {
    return before.getBean(Old.class).runs.get() + after.getBean(New.class).runs.get();
  }

  private static GroupTemplate template(ConfigurableApplicationContext context) {
    return context.getBean(GroupTemplate.class);
  }
}
