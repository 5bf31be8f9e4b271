package io.nuvec.distributed.internal.lifecycle;

import static io.nuvec.distributed.support.PairOfRanks.PATIENCE;
import static io.nuvec.distributed.support.PairOfRanks.assertSumTogether;
import static io.nuvec.distributed.support.PairOfRanks.inBackground;
import static io.nuvec.distributed.support.PairOfRanks.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.support.PairOfRanks;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class GenerationsTest {
  @AutoClose private final PairOfRanks pair = new PairOfRanks();
  private final List<GroupCache> caches = new ArrayList<>();
  private final List<Group> started = new ArrayList<>();

  @AfterEach
  void closingLeavesNoThreadTrying() {
    started.forEach(Group::close);
    soon()
        .until(
            () ->
                Thread.getAllStackTraces().keySet().stream()
                    .noneMatch(thread -> thread.getName().equals("nuvec-forming")));
  }

  @Test
  void beforeTheFirstGenerationItKnowsItsPlaceAndRefusesCalls() {
    Group group = start(pair.config(0), true);

    assertThat(List.of(group.rank(), group.size())).containsExactly(0, 2);
    assertThat(group.generation()).isZero();
    assertThat(group.health().isUp()).isFalse();
    assertThatThrownBy(group::barrier).isInstanceOf(GroupUnavailableException.class);
    assertThatThrownBy(() -> group.current(Duration.ofMillis(10)))
        .isInstanceOf(GroupUnavailableException.class);
  }

  @Test
  void aHandleStaysFailedWhileTheGroupMovesOn() {
    Group group = start(pair.config(0), true);
    Group peer = pair.startPeer().join();
    Group handle = group.current(PATIENCE);

    peer = restart(peer, group);

    assertThat(group.generation()).isEqualTo(2);
    assertSumTogether(group, peer);
    assertThatThrownBy(handle::barrier).isInstanceOf(PeerFailedException.class);
  }

  @Test
  void aCallerThatMissedAFailureGetsExactlyOneThrow() {
    Group group = start(pair.config(0), true);
    Group peer = pair.startPeer().join();
    group.current(PATIENCE);
    assertSumTogether(group, peer);

    peer = restart(peer, group);

    assertThatThrownBy(group::barrier)
        .isInstanceOf(GroupUnavailableException.class)
        .hasMessageContaining("generation 1 is now 2")
        .hasCauseInstanceOf(PeerFailedException.class);
    assertSumTogether(group, peer);
  }

  @Test
  void submittedWorkThatCallsThisGroupStaysInItsGeneration() {
    Group group = start(pair.config(0), true);
    Group peer = pair.startPeer().join();
    CompletableFuture<Boolean> started = new CompletableFuture<>();
    CompletableFuture<Boolean> late = new CompletableFuture<>();
    CompletableFuture<Void> stale =
        group
            .current(PATIENCE)
            .submit(
                handle -> {
                  group.barrier();
                  started.complete(true);
                  late.join();
                  try {
                    group.barrier();
                  } catch (RuntimeException e) {
                    group.abort(e);
                    throw e;
                  }
                });
    peer.barrier();
    started.join();

    peer = restart(peer, group);
    CompletableFuture<Void> fresh = group.current(PATIENCE).submit(handle -> group.barrier());
    peer.barrier();
    assertThat(fresh).succeedsWithin(PATIENCE);
    assertSumTogether(group, peer);
    late.complete(true);

    assertThat(stale)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(PeerFailedException.class);
    assertSumTogether(group, peer);
  }

  @Test
  void aDirectCallDoesNotThrowWhileASubmittedOneStillHasItsBuffer() throws Exception {
    Group group = start(pair.config(0), true);
    Group peer = pair.startPeer().join();
    group.current(PATIENCE);
    CompletableFuture<Boolean> combining = new CompletableFuture<>();
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    CompletableFuture<Void> running =
        group.submit(
            same ->
                same.allCombine(
                    TypedBuffer.of(new int[1]),
                    (lower, higher) -> {
                      combining.complete(true);
                      release.join();
                    }));
    Future<Throwable> other =
        Trial.attempt(() -> peer.allCombine(TypedBuffer.of(new int[1]), (lower, higher) -> {}));
    combining.join();

    group.abort(new IllegalStateException("a bug"));
    Future<Throwable> direct = Trial.attempt(group::barrier);
    Thread.sleep(100);
    boolean threwEarly = direct.isDone();
    release.complete(true);

    assertThat(threwEarly).isFalse();
    assertThat(direct.get()).hasMessageContaining("a bug");
    soon().until(() -> running.isDone() && other.isDone());
  }

  @Test
  void aFailureThatOnlyAFutureShowsStillStopsTheNextSubmit() {
    Group group = start(pair.config(0), true);
    Group peer = pair.startPeer().join();
    group.current(PATIENCE);
    CompletableFuture<Void> overlooked = group.submit(handle -> group.barrier());

    peer = restart(peer, group);
    soon().until(overlooked::isCompletedExceptionally);

    assertThatThrownBy(() -> group.submit(Group::barrier).isDone())
        .hasMessageContaining("generation 1 is now 2");
    assertSumTogether(group, peer);

    group.abort(new IllegalStateException("a bug"));
    assertThatThrownBy(peer::barrier).hasMessageContaining("rank 0 aborted the group");
  }

  @Test
  void aCallerThatSawTheFailureIsServedAtOnce() {
    Group group = start(pair.config(0), true);
    Group peer = pair.startPeer().join();
    group.current(PATIENCE);
    assertSumTogether(group, peer);
    CompletableFuture<Integer> blocked = PairOfRanks.blockedSum(group);

    peer.close();
    assertThatThrownBy(blocked::join).hasCauseInstanceOf(PeerFailedException.class);

    assertSumTogether(group, restart(peer, group));
  }

  @Test
  void withoutReformItStaysDownUntilInit() {
    Group group = start(pair.config(0), false);
    pair.startPeer().join();
    Communicator.behind(group.current(PATIENCE)).close();

    assertThatThrownBy(() -> group.current(Duration.ofMillis(200)))
        .isInstanceOf(GroupUnavailableException.class);
    assertThat(pair.rankZeroListens()).isFalse();

    pair.close();
    CompletableFuture<Group> peer = pair.startPeer();
    caches.get(0).init();
    assertSumTogether(group, peer.join());
  }

  @Test
  void itKeepsTryingThroughErrorsAndTimeOuts() throws IOException {
    Group group;
    try (ServerSocket squatter =
        new ServerSocket(pair.port(), 1, InetAddress.getLoopbackAddress())) {
      group = start(pair.config(0).formTimeout(Duration.ofMillis(300)), true);
      soon().until(() -> group.health().toString().contains("in use"));
    }
    soon().until(() -> group.health().toString().contains("rank 1"));

    // It rejoins too, since an attempt this short may end just as the peer's succeeds.
    Group peer = start(pair.config(1), true);
    soon().until(() -> group.generation() > 0 && group.generation() == peer.generation());

    assertSumTogether(group.current(PATIENCE), peer.current(PATIENCE));
  }

  @Test
  void twoRejoiningRanksAgreeOnEveryGenerationAndObserversSeeEachOnce() {
    Group zero = start(pair.config(0), true);
    Group one = start(pair.config(1), true);
    List<String> seen = new CopyOnWriteArrayList<>();
    Generations.behind(zero).observe(recordingTo(seen));
    List<String> expected = new ArrayList<>();

    for (long generation = 1; generation <= 10; generation++) {
      long wanted = generation;
      soon().until(() -> zero.generation() == wanted && one.generation() == wanted);
      assertSumTogether(zero.current(PATIENCE), one.current(PATIENCE));
      expected.addAll(List.of("formed " + generation, "failed " + generation));
      Communicator.behind((generation % 2 == 0 ? zero : one).current(PATIENCE)).close();
      Generations.behind(zero).evict();
    }

    assertThat(List.copyOf(seen)).startsWith(expected.toArray(String[]::new));
    assertThat(Generations.behind(zero).failures()).isEqualTo(10);
  }

  @Test
  void closeEndsAWaitAndIsFinal() {
    Group group = start(pair.config(0), true);
    CompletableFuture<Group> waiting =
        inBackground(() -> group.current(Duration.ofSeconds(Long.MAX_VALUE)));
    soon().until(pair::rankZeroListens);

    group.close();

    assertThatThrownBy(waiting::join).hasCauseInstanceOf(GroupClosedException.class);
    assertThatThrownBy(group::barrier).isInstanceOf(GroupClosedException.class);
    assertThat(group.health().cause()).containsInstanceOf(GroupClosedException.class);
    soon().until(() -> !pair.rankZeroListens());
  }

  @Test
  void aGroupOfOneIsUpAtOnceAndRejoinsToo() {
    Group group = start(GroupConfig.builder(), true);

    Communicator.behind(group.current(Duration.ZERO)).close();

    assertThat(group.current(PATIENCE).generation()).isEqualTo(2);
  }

  @Test
  void aCallAllocatesNothing() {
    Group group = start(GroupConfig.builder(), true);
    TypedBuffer data = TypedBuffer.of(new float[4]);
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    int calls = 100_000;
    group.allSum(data);

    long before = threads.getCurrentThreadAllocatedBytes();
    for (int i = 0; i < calls; i++) {
      group.allSum(data);
    }

    assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(calls);
  }

  private Group start(GroupConfig.Builder builder, boolean reform) {
    GroupConfig config = builder.build();
    GroupCache cache = new GroupCache(() -> config);
    caches.add(cache);
    Generations generations = new Generations(cache);
    generations.start(false, reform);
    Group group = generations.handle();
    started.add(group);
    return group;
  }

  private Group restart(Group peer, Group survivor) {
    peer.close();
    soon().until(() -> !survivor.health().isUp());
    Group restarted = pair.startPeer().join();
    survivor.current(PATIENCE);
    return restarted;
  }

  private static GroupObserver recordingTo(List<String> seen) {
    return new GroupObserver() {
      @Override
      public void formed(Communicator group) {
        seen.add("formed " + group.generation());
      }

      @Override
      public void failed(Communicator group, DistributedException cause) {
        seen.add("failed " + group.generation());
      }
    };
  }
}
