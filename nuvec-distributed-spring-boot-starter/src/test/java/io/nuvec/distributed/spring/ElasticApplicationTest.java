package io.nuvec.distributed.spring;

import static io.nuvec.distributed.spring.Instances.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.list;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.support.PairOfRanks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.EventListener;

/** What the events, the indicator and the meters say as members come and go. */
class ElasticApplicationTest {
  @TempDir Path folder;

  private Instances instances;

  static class News {
    final List<String> heard = new CopyOnWriteArrayList<>();

    @EventListener
    void formed(GroupFormedEvent event) {
      heard.add("+" + ids(event.getJoined()) + " -" + ids(event.getLeft()));
    }

    @EventListener
    void failed(GroupFailedEvent event) {
      heard.add("failed");
    }

    private static List<String> ids(List<Member> members) {
      return members.stream().map(Member::id).toList();
    }
  }

  /** The last kind of bean to start. */
  static class SlowStarter implements SmartLifecycle {
    private final Group group;
    private volatile boolean running;

    SlowStarter(Group group) {
      this.group = group;
    }

    @Override
    public void start() {
      eventually().during(Duration.ofMillis(700)).until(() -> group.generation() == 0);
      running = true;
    }

    @Override
    public void stop() {
      running = false;
    }

    @Override
    public boolean isRunning() {
      return running;
    }
  }

  @AfterEach
  void close() {
    instances.close();
  }

  @Test
  void anInstanceJoinsOnlyOnceAllItsBeansHaveStarted() {
    instances = new Instances(folder, SlowStarter.class);

    assertThat(instances.join("a", "startup=wait").getBean(Group.class).generation()).isOne();
  }

  @Test
  void joinsAndGoodbyesAreNoFailuresButADeathIs() {
    instances = new Instances(folder, News.class);
    var a = instances.join("a");
    MeterRegistry meters = metersOf(a);
    var b = instances.join("b");
    var c = instances.join("c");
    assertThat(healthOf(c).getDetails())
        .containsEntry("member-id", "c")
        .containsEntry("place", "member")
        .extractingByKey("members", list(Map.class))
        .map(member -> member.get("rank") + ":" + member.get("id"))
        .containsExactly("0:a", "1:b", "2:c");

    b.close();
    instances.awaitOneGroup();
    assertThat(meters.get("nuvec.group.failures").functionCounter().count()).isZero();
    assertThat(meters.get("nuvec.group.size").gauge().value()).isEqualTo(2);

    Generations.behind(c.getBean(Group.class)).crash("injected");
    eventually()
        .untilAsserted(
            () ->
                assertThat(a.getBean(News.class).heard)
                    .containsExactly(
                        "+[a] -[]", "+[b] -[]", "+[c] -[]", "+[] -[b]", "failed", "+[] -[c]"));
    assertThat(meters.get("nuvec.group.failures").functionCounter().count()).isOne();
  }

  @Test
  void aPeersMeterFollowsTheMemberThroughItsRanksAndGoesWithIt() throws InterruptedException {
    instances = new Instances(folder);
    var a = instances.join("a");
    MeterRegistry meters = metersOf(a);
    var b = instances.join("b");
    var c = instances.join("c");
    b.close();
    instances.awaitOneGroup();
    Group waiting = a.getBean(Group.class).current(Duration.ofSeconds(10));

    CompletableFuture<Integer> sum = PairOfRanks.blockedSum(waiting);
    Thread.sleep(200);
    PairOfRanks.sum(c.getBean(Group.class).current(Duration.ofSeconds(10)));
    sum.join();

    assertThat(meters.get("nuvec.peer.wait").functionCounters())
        .singleElement()
        .satisfies(
            counter -> {
              assertThat(counter.getId().getTag("peer")).isEqualTo("c");
              assertThat(counter.count()).isGreaterThan(0.1);
            });
    c.close();
    instances.join("c");
    eventually()
        .ignoreExceptions()
        .until(
            () -> meters.get("nuvec.peer.wait").tag("peer", "c").functionCounter().count() < 0.1);
    assertThat(meters.get("nuvec.peer.wait").meters()).hasSize(1);
  }

  @Test
  void afterAGoodbyeTheIndicatorStaysUpForAtMostFormTimeout() throws IOException {
    Path store = Files.createDirectory(folder.resolve("store"));
    instances = new Instances(store);
    var a = instances.join("a", "form-timeout=2");
    var b = instances.join("b");
    MeterRegistry meters = metersOf(a);
    Group group = a.getBean(Group.class);

    // Without the store there is no next generation.
    Files.move(store, folder.resolve("away"));
    Thread leaving = new Thread(b::close);
    leaving.start();
    eventually().until(() -> !group.health().isUp());
    Health changing = healthOf(a);
    assertThat(meters.get("nuvec.group.up").gauge().value()).isOne();
    assertThat(changing.getStatus()).isEqualTo(Status.UP);
    assertThat(changing.getDetails()).containsKey("changing").doesNotContainKey("error");

    eventually()
        .atMost(Duration.ofSeconds(5))
        .until(() -> healthOf(a).getStatus().equals(Status.DOWN));
    assertThat(healthOf(a).getDetails().get("forming")).asString().contains("store");
    Files.move(folder.resolve("away"), store);
    instances.awaitOneGroup();
    eventually().until(() -> !leaving.isAlive());
  }

  @Test
  void aSpareSaysSoUntilAPlaceIsFree() {
    instances = new Instances(folder);
    var a = instances.join("a", "elastic.max-size=1");
    var spare = instances.start("b", "elastic.max-size=1");
    MeterRegistry meters = metersOf(spare);

    eventually().until(() -> meters.get("nuvec.group.spare").gauge().value() == 1);
    assertThat(healthOf(spare).getStatus()).isEqualTo(Status.DOWN);
    assertThat(healthOf(spare).getDetails())
        .containsEntry("place", "spare")
        .containsEntry("members", List.of());

    a.close();
    instances.awaitOneGroup();
    assertThat(healthOf(spare).getStatus()).isEqualTo(Status.UP);
    assertThat(meters.get("nuvec.group.spare").gauge().value()).isZero();
  }

  private static Health healthOf(ApplicationContext instance) {
    return instance.getBean(HealthIndicator.class).health();
  }

  private static MeterRegistry metersOf(ApplicationContext instance) {
    MeterRegistry meters = new SimpleMeterRegistry();
    instance.getBean(MeterBinder.class).bindTo(meters);
    return meters;
  }
}
