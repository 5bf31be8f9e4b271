package io.nuvec.distributed.spring.template;

import static io.nuvec.distributed.spring.Instances.eventually;
import static io.nuvec.distributed.spring.Instances.health;
import static io.nuvec.distributed.spring.Instances.isUp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.spring.GroupFormedEvent;
import io.nuvec.distributed.spring.GroupReadyEvent;
import io.nuvec.distributed.spring.Instances;
import io.nuvec.distributed.spring.actuate.GroupActuatorAutoConfiguration;
import io.nuvec.distributed.state.ReplicatedState;
import io.nuvec.distributed.testing.LocalRanks;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.event.EventListener;
import org.springframework.context.support.GenericApplicationContext;

class ReadinessTest {
  /** Copies rank 0's value in each generation, as the manual advises. */
  static class Resync {
    final Semaphore permits = new Semaphore(0);
    final List<GroupReadyEvent> ready = new CopyOnWriteArrayList<>();
    volatile int value;

    @EventListener
    void copyState(GroupFormedEvent event) throws InterruptedException {
      permits.acquire();
      int[] copy = {value};
      event.getGroup().broadcast(TypedBuffer.of(copy), 0);
      value = copy[0];
    }

    @EventListener
    void note(GroupReadyEvent event) {
      ready.add(event);
    }

    @GroupListener("value")
    int value() {
      return value;
    }
  }

  static class Echo {
    @GroupListener("echo")
    int echo(int request) {
      return request;
    }
  }

  static class Invoking {
    final CompletableFuture<List<Integer>> answer = new CompletableFuture<>();
    private final GroupOperations template;

    Invoking(GroupOperations template) {
      this.template = template;
    }

    @EventListener
    void invoke(GroupFormedEvent event) {
      answer.complete(template.invokeAll("echo", 7, int.class));
    }
  }

  static class Training {
    final CountDownLatch end = new CountDownLatch(1);
    volatile boolean began;

    @EventListener
    void train(GroupReadyEvent event) throws InterruptedException {
      began = true;
      end.await();
    }
  }

  /**
   * Trains through all generations from the first ready event, beside a slow resync that makes
   * calls too.
   */
  static class TrainingBesideResync {
    static final long STEPS = 600;

    final long[] total = {0};
    final ReplicatedState state =
        ReplicatedState.builder().add("total", TypedBuffer.of(total)).build();
    private final Group bean;

    TrainingBesideResync(Group bean) {
      this.bean = bean;
    }

    @EventListener
    void resync(GroupFormedEvent event) throws InterruptedException {
      Thread.sleep(100);
      event.getGroup().broadcast(TypedBuffer.of(new int[3]), 0);
    }

    @EventListener
    void train(GroupReadyEvent event) {
      state.run(
          bean,
          STEPS,
          step -> {
            long[] ranks = {1};
            step.group().allSum(ranks);
            Thread.sleep(ranks[0] == 1 ? 50 : 0);
            return () -> total[0] += step.number();
          });
    }
  }

  static class Broken {
    @EventListener
    void prepare(GroupFormedEvent event) {
      throw new IllegalStateException("no model");
    }
  }

  static class ThrowingOnce {
    volatile int calls;

    @EventListener
    synchronized void prepare(GroupFormedEvent event) {
      calls = calls + 1;
      if (calls == 1) {
        throw new IllegalStateException("half moved");
      }
    }

    @GroupListener("calls")
    int calls() {
      return calls;
    }
  }

  @ImportAutoConfiguration(GroupActuatorAutoConfiguration.class)
  static class WithHealth {}

  @TempDir Path folder;

  @Test
  void requestsWaitUntilEveryMemberHasItsState() throws Exception {
    try (Instances instances = new Instances(folder, Resync.class)) {
      var a = instances.join("a");
      Resync old = a.getBean(Resync.class);
      old.value = 42;
      assertThat(health(a).getDetails().get("notReady").toString()).isNotEmpty();
      assertThat(isUp(a)).isFalse();
      old.permits.release(2);
      eventually().until(() -> old.ready.size() == 1 && isUp(a));

      var b = instances.join("b");
      GroupTemplate template = a.getBean(GroupTemplate.class);
      CompletableFuture<List<Integer>> queued = template.invokeAllAsync("value", null, int.class);
      eventually()
          .untilAsserted(
              () ->
                  assertThatThrownBy(
                          () -> template.withTimeout(Duration.ofMillis(200)).invoke("value", null))
                      .isInstanceOf(InvocationTimeoutException.class)
                      .hasMessageContaining(
                          "member b (rank 1) is still in "
                              + Resync.class.getName()
                              + ".copyState"));
      assertThat(queued).isNotDone();
      assertThat(old.ready).hasSize(1);
      assertThat(isUp(a)).isTrue();
      assertThat(isUp(b)).isFalse();

      b.getBean(Resync.class).permits.release();
      assertThat(queued.get()).containsExactly(42, 42);
      eventually().until(() -> old.ready.size() == 2 && isUp(b));
      assertThat(old.ready.get(1).getJoined()).extracting(Member::id).containsExactly("b");
      old.permits.release();
      b.getBean(Resync.class).permits.release();
    }
  }

  @Test
  void aMemberThatStaysIsDownOnceRequestsCannotExpectTheirTurn() {
    try (Instances instances = new Instances(folder, Resync.class)) {
      var a = instances.join("a", "template.timeout=300ms");
      a.getBean(Resync.class).permits.release(3);
      eventually().until(() -> isUp(a));
      var b = instances.join("b");
      eventually().until(() -> !isUp(a));
      b.getBean(Resync.class).permits.release(2);
      eventually().until(() -> isUp(a));
    }
  }

  @Test
  void aFixedGroupIsDownUntilARestartedRanksApplicationHasStarted() throws Exception {
    List<Map<String, String>> ranks = LocalRanks.of(2).properties();
    CountDownLatch slowBean = new CountDownLatch(1);
    SmartInitializingSingleton slowStart =
        () -> Deadline.after(Cluster.PATIENCE).awaitUninterruptibly(slowBean);
    var first = fixedRank(ranks.get(0)).properties("nuvec.distributed.startup=background").run();
    SpringApplicationBuilder slow =
        fixedRank(ranks.get(1))
            .initializers(
                (GenericApplicationContext context) ->
                    context.registerBean(SmartInitializingSingleton.class, () -> slowStart));
    var second = CompletableFuture.supplyAsync(() -> slow.run(), task -> new Thread(task).start());
    try (first) {
      first.getBean(Group.class).current(Cluster.PATIENCE);
      assertThat(isUp(first)).isFalse();
      assertThatThrownBy(
              () ->
                  first
                      .getBean(GroupTemplate.class)
                      .withTimeout(Duration.ofMillis(50))
                      .invoke("echo", 1))
          .hasMessageContaining("not every member's application has started");
      slowBean.countDown();
      eventually().until(() -> isUp(first));
    } finally {
      slowBean.countDown();
      second.get().close();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anEventListenerCanInvoke(boolean standalone) throws Exception {
    try (Instances instances = new Instances(folder, Echo.class, Invoking.class)) {
      var context = instances.start("a", "standalone=" + standalone);
      assertThat(context.getBean(Invoking.class).answer.get(30, TimeUnit.SECONDS))
          .containsExactly(7);
    }
  }

  @Test
  void longWorkOnTheReadyEventHoldsUpNoLaterGeneration() {
    try (Instances instances = new Instances(folder, Echo.class, Training.class)) {
      var a = instances.join("a");
      eventually().until(() -> isUp(a));
      var b = instances.join("b");
      assertThat(a.getBean(GroupTemplate.class).invokeAll("echo", 1, int.class))
          .containsExactly(1, 1);
      Stream.of(a, b).forEach(context -> context.getBean(Training.class).end.countDown());
    }
  }

  @Test
  void trainingThatOutlivesItsGenerationLetsTheNextBePreparedFirst() {
    try (Instances instances = new Instances(folder, TrainingBesideResync.class)) {
      var a = instances.join("a");
      eventually().until(() -> a.getBean(TrainingBesideResync.class).state.step() > 0);
      TrainingBesideResync newcomer = instances.join("b").getBean(TrainingBesideResync.class);
      eventually().until(() -> newcomer.state.step() == TrainingBesideResync.STEPS);
      assertThat(newcomer.total).containsExactly(599 * 300);
      assertThat(a.getBean(Group.class).generation()).isEqualTo(2);
    }
  }

  @Test
  void noRequestRunsOnStateThatAnEventListenerHasLeftHalfMoved() {
    try (Instances instances = new Instances(folder, ThrowingOnce.class)) {
      var a = instances.join("a");
      GroupTemplate template = a.getBean(GroupTemplate.class);
      int seen =
          eventually()
              .ignoreException(GroupUnavailableException.class)
              .until(() -> template.invoke("calls", null, int.class), calls -> true);
      assertThat(seen).isEqualTo(2);
    }
  }

  @Test
  void aNewcomerThatCanNeverPrepareIsLeftOutAndTheOthersServe() {
    try (Instances instances = new Instances(folder, Echo.class)) {
      var a = instances.join("a");
      eventually().until(() -> isUp(a));
      var b = instances.start("b", Broken.class);
      eventually()
          .until(() -> String.valueOf(health(b).getDetails().get("forming")).contains("no model"));
      eventually().until(() -> isUp(a));
      assertThat(a.getBean(GroupTemplate.class).invokeAll("echo", 1, int.class)).containsExactly(1);
      assertThat(isUp(b)).isFalse();
    }
  }

  @Test
  void anApplicationWithNoListenersGetsReadyBesideARankWithNoTemplate() {
    try (Instances instances = new Instances(folder)) {
      instances.join("a", "template.enabled=false");
      Training training =
          instances.join("b", Training.class, "form-timeout=2").getBean(Training.class);
      eventually().until(() -> training.began);
      training.end.countDown();
    }
  }

  private static SpringApplicationBuilder fixedRank(Map<String, String> properties) {
    return Cluster.application(Echo.class)
        .sources(WithHealth.class)
        .properties(new HashMap<String, Object>(properties));
  }
}
