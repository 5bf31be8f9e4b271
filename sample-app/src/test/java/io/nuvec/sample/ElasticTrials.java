package io.nuvec.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.support.StoreServer;
import io.nuvec.sample.Replicas.Replica;
import io.nuvec.sample.Searches.Search;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAccumulator;
import tools.jackson.databind.JsonNode;

/** The sample as an elastic group, on any store. Each trial closes the store that it is given. */
final class ElasticTrials {
  private static final int CLIENTS = 32;

  /** The slowest rank sets the pace, so training lasts as long as such a replica is a member. */
  private static final String SLOW = "--sample.pause-millis=500";

  private ElasticTrials() {}

  static void growAndShrinkInTraining(StoreServer store) throws Exception {
    try (Replicas replicas = new Replicas(store)) {
      List<Replica> members = new ArrayList<>(List.of(replicas.start(SLOW), replicas.start(SLOW)));
      trainAWhile(members);
      members.addAll(List.of(replicas.start(), replicas.start(), replicas.start()));
      trainAWhile(members);

      members.remove(0).process().close();
      trainAWhile(members);
      members.remove(1).leave();
      members.remove(1).process().close();
      trainAWhile(members);
      members.remove(0).leave();

      Replica last = members.get(0);
      App.awaitReferenceScore(last.process());
      assertThat(last.app().group().get("size").asInt()).isOne();
      assertEveryStepHadTheLossOfOneProcess(last.app().losses());
    }
  }

  private static void trainAWhile(List<Replica> members) throws Exception {
    Replicas.awaitGroupOf(members);
    Replica senior = members.get(0);
    int goal = senior.app().losses().size() + 3;
    assertThat(goal).as("still in training").isLessThan(Trainer.STEPS);
    await().atMost(App.PATIENCE).until(() -> senior.app().losses().size() >= goal);
  }

  /** The last loss alone would forgive a digit that was lost or counted twice for a few steps. */
  static void assertEveryStepHadTheLossOfOneProcess(JsonNode losses) throws IOException {
    List<Digits.Digit> digits = new Digits().training();
    Model model = Model.blank(0);
    for (int step = 0; step < Trainer.STEPS; step++) {
      model = model.next(model.gradientAndLoss(digits), digits.size());
      assertThat(losses.get(step).asDouble())
          .as("step %d", step)
          .isCloseTo(model.losses()[step], within(0.0005));
    }
  }

  static void replaceAllUnderLoad(StoreServer store) throws Exception {
    try (Replicas replicas = new Replicas(store);
        BalancedClients clients = new BalancedClients()) {
      List<Replica> members =
          new ArrayList<>(List.of(replicas.start(), replicas.start(), replicas.start()));
      Replicas.awaitGroupOf(members);
      clients.start(members);

      for (int turn = 0; turn < 3; turn++) {
        Replica newcomer = replicas.start();
        members.add(newcomer);
        Replicas.awaitGroupOf(members);
        clients.targets.add(newcomer);
        clients.awaitMoreAnswers();

        Replica leaver = members.remove(0);
        clients.targets.remove(leaver);
        assertThat(failuresOf(leaver)).isZero();
        leaver.leave();
        Replicas.awaitGroupOf(members);
        clients.awaitMoreAnswers();
      }

      clients.finish();
      for (Replica member : members) {
        assertThat(failuresOf(member)).isZero();
        App.awaitReferenceScore(member.process());
        assertThat(member.process().output()).contains("Healed from");
      }
    }
  }

  private static int failuresOf(Replica replica) throws Exception {
    JsonNode meter = replica.app().get("/actuator/metrics/nuvec.group.failures").body();
    return meter.at("/measurements/0/value").asInt();
  }

  /** They search without a pause, and check each answer, as a load balancer's clients would. */
  private static final class BalancedClients implements AutoCloseable {
    final List<Replica> targets = new CopyOnWriteArrayList<>();
    private final ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
    private final List<Future<?>> running = new ArrayList<>();
    private final AtomicInteger sent = new AtomicInteger();
    private final AtomicInteger answered = new AtomicInteger();
    private final LongAccumulator slowestNanos = new LongAccumulator(Math::max, 0);
    private volatile boolean done;

    void start(List<Replica> members) throws Exception {
      targets.addAll(members);
      for (int client = 0; client < CLIENTS; client++) {
        running.add(
            threads.submit(
                () -> {
                  while (!done) {
                    searchOnce();
                  }
                  return null;
                }));
      }
      awaitMoreAnswers();
    }

    void awaitMoreAnswers() throws Exception {
      int goal = answered.get() + 4 * CLIENTS;
      await()
          .atMost(App.PATIENCE)
          .until(() -> answered.get() >= goal || running.stream().anyMatch(Future::isDone));
      join(running.stream().filter(Future::isDone).toList());
    }

    void finish() throws Exception {
      done = true;
      join(running);
      System.out.printf(
          "timed: %d searches were answered, the slowest in %d ms%n",
          answered.get(), slowestNanos.get() / 1_000_000);
    }

    /**
     * Only a replica that is on its way out may refuse, and even that one never answers wrongly.
     */
    private void searchOnce() throws Exception {
      int turn = sent.getAndIncrement();
      List<Replica> now = List.copyOf(targets);
      Replica target = now.get(turn % now.size());
      Search search = Searches.ALL.get(turn % Searches.ALL.size());
      long start = System.nanoTime();
      try {
        App.Answer answer = target.app().post("/search", search.json());
        if (answer.status() != 503 || targets.contains(target)) {
          search.check(answer);
          answered.incrementAndGet();
          slowestNanos.accumulate(System.nanoTime() - start);
        }
      } catch (IOException e) {
        if (targets.contains(target)) {
          throw e;
        }
      }
    }

    private static void join(List<Future<?>> clients) throws Exception {
      for (Future<?> client : clients) {
        client.get();
      }
    }

    @Override
    public void close() {
      done = true;
      threads.shutdownNow();
    }
  }
}
