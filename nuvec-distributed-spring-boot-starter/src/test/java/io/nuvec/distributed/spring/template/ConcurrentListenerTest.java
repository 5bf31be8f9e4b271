package io.nuvec.distributed.spring.template;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.spring.template.Deeds.Order;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Concurrent listeners, futures, partial results and deadlines, on three ranks. */
class ConcurrentListenerTest {
  private static final Duration SHORT = Duration.ofMillis(400);

  private static Cluster cluster;
  private static GroupTemplate template;

  @BeforeAll
  static void start() {
    cluster = Cluster.of(3, Deeds.class, "nuvec.distributed.template.queue-capacity=100");
    template = cluster.template(0);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @AfterEach
  void theNextInvocationsWork() {
    for (String listener : List.of("ordered", "concurrent")) {
      assertThat(template.invokeAll(listener, Order.sum(1), int.class)).containsExactly(6, 6, 6);
    }
    everyRank(shards -> shards.started.clear());
    everyRank(shards -> shards.entered.drainPermits());
  }

  @Test
  void asManyRunAtOnceAsItAllowsAndHoldUpNoOtherListener() throws Exception {
    List<CompletableFuture<Integer>> sums = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      Order order = new Order(100 * i, -1, "all wait", true);
      sums.add(cluster.template(i % 3).invokeAsync("concurrent", order, int.class));
    }
    shards(1).entered.acquire(Deeds.CONCURRENCY);

    assertThat(template.invoke("ordered", Order.sum(1), int.class)).isEqualTo(6);
    assertThat(template.invokeAllAsync("unlinked", 7, int.class).get()).containsExactly(7, 7, 7);
    assertThat(shards(1).entered.availablePermits()).isZero();
    everyRank(shards -> shards.released.release(6));

    assertThat(sums).map(CompletableFuture::join).containsExactly(3, 303, 603, 903, 1203, 1503);
  }

  @Test
  void anOrderedListenerThatWasQuickAndNowBlocksHoldsUpNoConcurrentOne() throws Exception {
    // Long enough for its thread to be trusted with the rounds.
    for (Deadline warm = Deadline.after(Duration.ofMillis(1300)); !warm.hasPassed(); ) {
      template.invoke("ordered", new Order(0, -1, "", false));
    }
    var blocked = template.invokeAsync("ordered", new Order(0, 1, "waits", true), int.class);
    shards(1).entered.acquire();

    assertThat(template.invoke("concurrent", Order.sum(2), int.class)).isEqualTo(9);

    shards(1).released.release();
    assertThat(blocked.get()).isEqualTo(3);
  }

  @Test
  void aCallbackMayBlockOnTheTemplate() throws Exception {
    var nested =
        template
            .invokeAsync("ordered", new Order(1, 0, "waits", true), int.class)
            .thenApply(sum -> template.invoke("ordered", Order.sum(sum), int.class))
            .thenApply(sum -> template.invokeAsync("ordered", Order.sum(sum), int.class).join());
    shards(0).released.release();

    assertThat(nested.get()).isEqualTo(66);
  }

  @Test
  void aFutureCarriesEveryFailure() {
    assertThatThrownBy(template.invokeAsync("ordered", new byte[1 << 21])::join)
        .hasCauseInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(template.invokeAsync("concurrent", new Order(1, 2, "throws", true))::join)
        .hasCauseInstanceOf(ListenerFailedException.class);
  }

  @Test
  void aCancelledOrExpiredFutureNeverStartsAndOneThatRunsGoesOn() throws Exception {
    var running = template.invokeAsync("ordered", new Order(1, 2, "waits", true));
    shards(2).entered.acquire();
    var cancelled = template.invokeAsync("ordered", Order.sum(2));
    var expired = template.withTimeout(Duration.ofMillis(30)).invokeAsync("ordered", Order.sum(3));

    cancelled.cancel(true);
    running.cancel(true);
    assertThatThrownBy(expired::join).hasCauseInstanceOf(InvocationTimeoutException.class);
    shards(2).released.release();
    template.invoke("ordered", Order.sum(4));

    everyRank(shards -> assertThat(shards.started).containsExactly(1, 4));
  }

  @ParameterizedTest(name = "cancelled: {0}")
  @ValueSource(booleans = {true, false})
  void aFutureThatIsGivenUpNeverStartsWhileItsCallbackInvokesAgain(boolean cancels) {
    var running = template.invokeAsync("ordered", new Order(1, 2, "waits", true));
    shards(2).entered.acquireUninterruptibly();
    var givenUp = template.invokeAsync("ordered", Order.sum(2), int.class);
    var retried =
        givenUp.exceptionally(
            error -> {
              shards(2).released.release();
              return template.invoke("ordered", Order.sum(3), int.class);
            });

    // The second is what orTimeout does.
    assertThat(
            cancels ? givenUp.cancel(true) : givenUp.completeExceptionally(new TimeoutException()))
        .isTrue();

    running.join();
    assertThat(retried.join()).isEqualTo(12);
    everyRank(shards -> assertThat(shards.started).containsExactly(1, 3));
  }

  @Test
  void aFullQueueOfOneListenerLeavesRoomForOthers() throws Exception {
    List<CompletableFuture<Void>> all = new ArrayList<>();
    all.add(template.invokeAsync("ordered", new Order(1, 0, "waits", false)));
    shards(0).entered.acquire();
    IntStream.range(0, 100).forEach(i -> all.add(template.invokeAsync("ordered", Order.sum(i))));

    assertThatThrownBy(template.invokeAsync("ordered", Order.sum(0))::join)
        .hasCauseInstanceOf(InvocationRejectedException.class);
    assertThat(template.invoke("unlinked", 1, int.class)).isOne();

    shards(0).released.release();
    all.forEach(CompletableFuture::join);
  }

  @ParameterizedTest(name = "{0}, frozen on rank {1}")
  @CsvSource({"ordered, 1", "concurrent, 0"})
  void aFrozenShardCostsOnlyItsOwnAnswerHoweverLongItStays(String listener, int frozen) {
    int freezes = listener.equals("ordered") ? 1 : Deeds.CONCURRENCY;
    for (int i = 0; i < freezes + 8; i++) {
      List<RankResult<Integer>> results =
          template
              .withTimeout(SHORT)
              .invokeAllSettled(listener, new Order(10, frozen, "freezes", false), int.class);

      assertThat(results).map(RankResult::rank).containsExactly(0, 1, 2);
      assertThat(results.get(2).value()).isEqualTo(12);
      assertThat(results.get(1 - frozen).value()).isEqualTo(11 - frozen);
      assertThatThrownBy(results.get(frozen)::value)
          .isInstanceOf(InvocationTimeoutException.class)
          .hasMessageContaining("on rank " + frozen);
    }
    shards(frozen).released.release(shards(frozen).started.size());
  }

  @Test
  void aThrowingShardCostsOnlyItsOwnAnswer() {
    List<RankResult<Integer>> results =
        template.invokeAllSettled("concurrent", new Order(10, 1, "throws", false), int.class);

    assertThat(results).map(RankResult::isSuccess).containsExactly(true, false, true);
    assertThat(results.get(2).value()).isEqualTo(12);
    assertThat(results.get(1).error().orElseThrow())
        .isInstanceOf(ListenerFailedException.class)
        .hasMessageContaining("bad 10");
  }

  @Test
  void whenAllThrowTheCauseIsTheCallersOwn() {
    Order bad = new Order(5, -1, "all throw", true);

    assertThatThrownBy(() -> cluster.template(2).invoke("concurrent", bad))
        .isInstanceOfSatisfying(
            ListenerFailedException.class, e -> assertThat(e.rank()).isEqualTo(2))
        .hasCauseInstanceOf(IllegalArgumentException.class);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTimeoutNamesTheSlowRankAndNotThoseThatWaitForIt(boolean sums) {
    Order order = new Order(1, 2, "waits", sums);

    assertThatThrownBy(() -> template.withTimeout(SHORT).invoke("ordered", order))
        .isInstanceOf(InvocationTimeoutException.class)
        .hasMessageContaining("listener 'ordered' on rank 2.");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aListenerThatReturnsWithoutTheCallIsNamed(int cached) {
    assertThatThrownBy(() -> template.invoke("ordered", new Order(1, cached, "returns", true)))
        .isInstanceOf(CallMismatchException.class)
        .hasMessageContainingAll(
            "the listener of rank " + cached + " returned without the call", "allSum(int32 x 1)")
        .hasMessageNotContaining("allGather");
  }

  @Test
  void byDefaultTheDeadlineFailsAListenersCallsButSparesItsFiles(@TempDir Path folder)
      throws Exception {
    try (FileChannel index =
        FileChannel.open(
            folder.resolve("index"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      everyRank(shards -> shards.index = index);

      assertThatThrownBy(() -> template.withTimeout(SHORT).invoke("index", null))
          .isInstanceOf(InvocationTimeoutException.class)
          .hasMessageContaining("ranks 0, 1, 2");
      everyRank(shards -> shards.released.release());
      everyRank(shards -> await().until(shards.finished::tryAcquire));

      assertThat(index.size()).isEqualTo(3);
    }
  }

  @Test
  void whatCannotFinishInTimeIsShedEarlyAndNeverRuns() throws Exception {
    for (int i = 0; i < 15; i++) {
      template.invoke("ordered", new Order(-1, -1, "all nap", true));
    }
    var blocker = template.invokeAsync("ordered", new Order(-1, 0, "waits", false));
    shards(0).entered.acquire();
    GroupOperations hasty = template.withTimeout(Duration.ofSeconds(1));
    List<CompletableFuture<Void>> all =
        IntStream.range(0, 90)
            .mapToObj(i -> hasty.invokeAsync("ordered", new Order(i, -1, "all nap", true)))
            .toList();

    assertThatThrownBy(all.get(89)::join)
        .cause()
        .isInstanceOfSatisfying(
            InvocationTimeoutException.class, e -> assertThat(e.mayHaveStarted()).isFalse())
        .hasMessageContaining("was shed");
    assertThat(all.get(0)).isNotDone();
    shards(0).released.release();
    blocker.join();
    all.get(0).join();
    all.forEach(future -> future.cancel(true));

    everyRank(shards -> assertThat(shards.started).doesNotContain(89));
  }

  private static Deeds shards(int rank) {
    return cluster.bean(rank, Deeds.class);
  }

  private static void everyRank(Consumer<Deeds> action) {
    IntStream.range(0, 3).forEach(rank -> action.accept(shards(rank)));
  }
}
