package io.nuvec.distributed.spring.template;

import static io.nuvec.distributed.spring.Instances.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.lifecycle.Generations;
import io.nuvec.distributed.spring.Instances;
import io.nuvec.distributed.spring.template.Probes.Job;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.ConfigurableApplicationContext;

class ElasticTemplateTest {
  private Instances instances;

  static class Names {
    @GroupListener("name")
    String name(Group group) {
      Member own = group.members().get(group.rank());
      return own.id();
    }
  }

  @BeforeEach
  void open(@TempDir Path folder) {
    instances = new Instances(folder, Probes.class, Names.class);
  }

  @AfterEach
  void close() {
    instances.close();
  }

  @Test
  void aJoinWaitsForTheRunningInvocationAndTheQueueGoesOnWithTheNewcomer() throws Exception {
    var a = instances.join("a");
    var b = instances.join("b");
    CompletableFuture<Void> running = hold(a, b);
    CompletableFuture<List<String>> queued = queueNames(b);

    CountDownLatch joinIsStored = new CountDownLatch(1);
    Group second = a.getBean(Group.class).current(Duration.ZERO);
    Group secondAtB = b.getBean(Group.class).current(Duration.ZERO);
    Runnable allow = Communicator.behind(secondAtB).deferChange(joinIsStored::countDown);
    instances.start("c");
    joinIsStored.await();
    allow.run();
    eventually().during(Duration.ofMillis(300)).until(() -> second.health().isUp());
    b.getBean(Probes.class).released.release();

    running.get();
    assertThat(queued.get()).containsExactly("a", "b", "c");
  }

  @Test
  void aLeaverFinishesTheRunningInvocationAndTheQueueGoesOnWithoutIt() throws Exception {
    var a = instances.join("a");
    var b = instances.join("b");
    Probes leaver = a.getBean(Probes.class);
    CompletableFuture<Void> running = hold(b, a);
    CompletableFuture<List<String>> queued = queueNames(b);

    CompletableFuture<Void> closed = Probes.async(a::close);
    // Longer than a rank of a fixed group would wait.
    eventually().during(Duration.ofMillis(1200)).until(() -> !running.isDone());
    leaver.released.release();

    running.get();
    assertThat(queued.get()).containsExactly("b");
    closed.get();
  }

  @Test
  void keptRequestsFailOnceTooFewAreLeft() throws Exception {
    var a = instances.start("a", "elastic.min-size=2", "template.timeout=600");
    var b = instances.join("b", "elastic.min-size=2", "template.timeout=600");
    GroupTemplate template = b.getBean(GroupTemplate.class);
    template.invoke("nothing", null);

    a.close();

    assertThatThrownBy(() -> template.invoke("nothing", null))
        .isInstanceOf(GroupUnavailableException.class);
    instances.join("c", "elastic.min-size=2");
    assertThat(template.invokeAll("name", null, String.class)).containsExactly("b", "c");
  }

  @Test
  void aDeathFailsTheQueueAndTheSurvivorServesAgain() throws Exception {
    var a = instances.join("a");
    var b = instances.join("b");
    CompletableFuture<Void> running = hold(a, b);
    CompletableFuture<List<String>> queued = queueNames(a);

    Generations.behind(b.getBean(Group.class)).crash("injected");
    b.getBean(Probes.class).released.release();

    assertThatThrownBy(running::get)
        .hasMessageContaining("injected")
        .cause()
        .isInstanceOfSatisfying(
            PeerFailedException.class, lost -> assertThat(lost.memberId()).hasValue("b"));
    assertThatThrownBy(queued::get).hasCauseInstanceOf(GroupUnavailableException.class);
    b.close();
    instances.awaitOneGroup();
    assertThat(a.getBean(GroupTemplate.class).invokeAll("name", null, String.class))
        .containsExactly("a");
  }

  @Test
  void busyCallersOfInstancesThatStayNoticeNoJoinAndNoGoodbye() throws Exception {
    var first = instances.join("first");
    List<ConfigurableApplicationContext> staying =
        List.of(instances.join("a"), instances.join("b"));
    AtomicBoolean done = new AtomicBoolean();
    AtomicInteger jobs = new AtomicInteger();
    List<CompletableFuture<Void>> callers = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      GroupTemplate template = staying.get(i % 2).getBean(GroupTemplate.class);
      callers.add(Probes.async(() -> invokeJobs(template, jobs, done)));
    }

    try {
      ConfigurableApplicationContext leaver = first;
      for (int turn = 0; turn < 5; turn++) {
        ConfigurableApplicationContext newcomer = instances.join("passing-" + turn);
        leaver.close();
        leaver = newcomer;
        int goal = jobs.get() + 50;
        eventually().until(() -> jobs.get() > goal || callers.stream().anyMatch(c -> c.isDone()));
      }
    } finally {
      done.set(true);
    }

    callers.forEach(CompletableFuture::join);
    for (ConfigurableApplicationContext instance : staying) {
      List<Integer> started = List.copyOf(instance.getBean(Probes.class).started);
      assertThat(started).hasSize(jobs.get());
      assertThat(started.stream().distinct().count()).isEqualTo(jobs.get());
    }
  }

  private static void invokeJobs(GroupTemplate template, AtomicInteger jobs, AtomicBoolean done) {
    while (!done.get()) {
      int id = jobs.incrementAndGet();
      List<Integer> sums = template.invokeAll("job", Job.sound(id), int.class);
      int size = sums.size();
      assertThat(sums).containsOnly(size * id + size * (size - 1) / 2);
    }
  }

  /** Returns once the caller's invocation is blocked in the holder's listener. */
  private static CompletableFuture<Void> hold(
      ConfigurableApplicationContext caller, ConfigurableApplicationContext holder)
      throws InterruptedException {
    Job job = Job.sound(holder.getBean(Group.class).rank());
    CompletableFuture<Void> running =
        Probes.async(() -> caller.getBean(GroupTemplate.class).invoke("hold", job));
    holder.getBean(Probes.class).entered.acquire();
    return running;
  }

  /** Returns once the request is in the queue, where its caller sleeps with a time limit. */
  private static CompletableFuture<List<String>> queueNames(ConfigurableApplicationContext caller) {
    GroupTemplate template = caller.getBean(GroupTemplate.class);
    Supplier<List<String>> names = () -> template.invokeAll("name", null, String.class);
    List<Thread> threads = new ArrayList<>();
    CompletableFuture<List<String>> result =
        CompletableFuture.supplyAsync(names, task -> threads.add(new Thread(task)));
    threads.get(0).start();
    eventually().until(() -> threads.get(0).getState() == Thread.State.TIMED_WAITING);
    return result;
  }
}
