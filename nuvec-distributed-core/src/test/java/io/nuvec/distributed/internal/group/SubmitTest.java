package io.nuvec.distributed.internal.group;

import static io.nuvec.distributed.support.Trial.SOON;
import static io.nuvec.distributed.support.Trial.assertBlames;
import static io.nuvec.distributed.support.Trial.assertSums;
import static io.nuvec.distributed.support.Trial.attempt;
import static io.nuvec.distributed.support.Trial.awaitDown;
import static io.nuvec.distributed.support.Trial.eventually;
import static io.nuvec.distributed.support.Trial.result;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nuvec.distributed.CallTimeoutException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.engine.CallLog;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.support.Ranks;
import io.nuvec.distributed.support.Rings;
import io.nuvec.distributed.support.Trial;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SubmitTest {
  @RegisterExtension final Trial trial = new Trial();

  private final CompletableFuture<Boolean> release = new CompletableFuture<>();

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void submittedAndBlockingCallsKeepTheirOrder(int size) {
    List<Group> groups = size == 1 ? List.of(trial.own(alone())) : trial.form(Rings.tcp(), size);
    Ranks.each(
        groups,
        group -> {
          List<Integer> sums = new ArrayList<>();
          List<CompletableFuture<Void>> futures = new ArrayList<>();
          for (int i = 0; i < 600; i++) {
            int[] value = {i};
            // Ranks differ in which calls they submit, which must not matter.
            if ((i + group.rank()) % 5 == 0 || i == 599) {
              group.allSum(value);
              sums.add(value[0]);
            } else {
              futures.add(
                  group.submit(
                      same -> {
                        same.allSum(value);
                        sums.add(value[0]);
                      }));
            }
          }
          assertThat(sums).isEqualTo(IntStream.range(0, 600).mapToObj(i -> i * size).toList());
          futures.get(futures.size() - 1).get();
          assertThat(futures).allMatch(Future::isDone);
        });
  }

  @Test
  void aCallbackMayCallTheGroupAndWaitForLaterWork() {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    Ranks.each(
        groups,
        group -> {
          CompletableFuture<Boolean> attached = new CompletableFuture<>();
          CompletableFuture<Void> last =
              group
                  .submit(same -> attached.join())
                  .thenRun(group::barrier)
                  .thenRun(() -> group.submit(Group::barrier).join());
          attached.complete(true);
          last.get(SOON.toSeconds(), SECONDS);
        });
    assertSums(groups);
  }

  @Test
  void workWaitsForACallThatAnotherThreadIsIn() throws Exception {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    FutureTask<Throwable> blocking = attempt(groups.get(0)::barrier);
    eventually(() -> !Communicator.behind(groups.get(0)).recentCalls().isEmpty());
    int[] value = {1};
    CompletableFuture<Void> later = groups.get(0).submit(same -> same.allSum(value));
    groups.get(1).barrier();
    groups.get(1).allSum(new int[] {2});
    assertThat(result(blocking)).isNull();
    assertThat(later).succeedsWithin(SOON);
    assertThat(value).containsExactly(3);
  }

  @Test
  void anExceptionFailsTheGroupAndWhatIsQueued() {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    RuntimeException bug = new ArithmeticException("a bug");
    CompletableFuture<Void> throwing =
        groups
            .get(1)
            .submit(
                same -> {
                  release.join();
                  throw bug;
                });
    CompletableFuture<Void> queued = groups.get(1).submit(Group::barrier);
    release.complete(true);
    assertBlames(catchThrowable(groups.get(0)::barrier), 1, "ArithmeticException: a bug");
    assertThat(failureOf(throwing)).isSameAs(bug);
    assertBlames(failureOf(queued), 1, "a bug");
    assertBlames(catchThrowable(() -> groups.get(1).submit(Group::barrier).join()), 1, "a bug");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void givingAFutureUpFailsTheGroupFirst(boolean cancelling) {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    CompletableFuture<Void> stuck = groups.get(0).submit(Group::barrier);
    CompletableFuture<Boolean> upInCallback =
        stuck.handle((nothing, thrown) -> groups.get(0).health().isUp());
    if (cancelling) {
      assertThat(stuck.cancel(false)).isTrue();
    } else {
      assertThat(stuck.orTimeout(20, MILLISECONDS)).isSameAs(stuck);
    }
    assertThat(upInCallback).succeedsWithin(SOON).isEqualTo(false);
    assertBlames(awaitDown(groups.get(1)), 0, "gave up calls that it had submitted");
  }

  @Test
  void cancellingWhatIsDoneChangesNothing() {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    CompletableFuture<Void> done = groups.get(0).submit(same -> {});
    done.join();
    assertThat(done.cancel(true)).isFalse();
    assertSums(groups);
  }

  @Test
  void closingReleasesTheQueueAndACallerBehindWorkThatIsStuck() throws Exception {
    Group group = trial.form(Rings.tcp(), 2).get(0);
    CompletableFuture<Boolean> started = new CompletableFuture<>();
    CompletableFuture<Void> running =
        group.submit(
            same -> {
              started.complete(true);
              release.join();
              same.barrier();
            });
    CompletableFuture<Void> queued = group.submit(Group::barrier);
    FutureTask<Throwable> blocking = attempt(group::barrier);
    started.join();
    group.close();
    assertThat(failureOf(queued)).isInstanceOf(GroupClosedException.class);
    assertThat(result(blocking)).isInstanceOf(GroupClosedException.class);
    assertThat(running).as("its buffers may still be in use").isNotDone();
    release.complete(true);
    assertThat(failureOf(running)).isInstanceOf(GroupClosedException.class);
    eventually(
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().matches("nuvec-(submit-0|callback)")));
  }

  @Test
  void nobodyLearnsOfAFailureWhileAnEarlierCallStillHasItsBuffer() throws Exception {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    Group group = groups.get(0);
    CompletableFuture<Boolean> combining = new CompletableFuture<>();
    Consumer<Group> combine =
        same ->
            same.allCombine(
                TypedBuffer.of(new int[1]),
                (lower, higher) -> {
                  if (same.rank() == 0) {
                    combining.complete(true);
                    release.join();
                  }
                });
    CompletableFuture<Void> running = group.submit(combine);
    CompletableFuture<Void> queued = group.submit(Group::barrier);
    FutureTask<Throwable> blocking = attempt(group::barrier);
    FutureTask<Throwable> peer = attempt(() -> combine.accept(groups.get(1)));
    combining.get(SOON.toSeconds(), SECONDS);

    group.abort(new IllegalStateException("a bug"));
    FutureTask<Throwable> late = attempt(() -> group.submit(Group::barrier).join());
    Thread.sleep(100);

    assertThat(List.of(running, queued, blocking, late)).noneMatch(Future::isDone);
    release.complete(true);
    assertBlames(result(late), 0, "a bug");
    assertBlames(failureOf(queued), 0, "a bug");
    assertBlames(result(blocking), 0, "a bug");
    eventually(peer::isDone);
  }

  @Test
  void aLongQueueFailsOnAFewThreads() {
    List<Group> groups = trial.form(Rings.tcp(), 2);
    List<CompletableFuture<Void>> futures =
        IntStream.range(0, 500).mapToObj(i -> groups.get(0).submit(Group::barrier)).toList();
    eventually(() -> !Communicator.behind(groups.get(0)).recentCalls().isEmpty());
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    threads.resetPeakThreadCount();
    int before = threads.getThreadCount();

    groups.get(1).close();

    assertThat(futures).map(SubmitTest::failureOf).hasOnlyElementsOfType(PeerFailedException.class);
    assertThat(threads.getPeakThreadCount()).isLessThan(before + 100);
  }

  @Test
  void aLongQueueCompletesInOrderOnAFewThreads() {
    Group group = trial.own(alone());
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    CompletableFuture<Void> previous = group.submit(same -> release.join());
    List<CompletableFuture<Boolean>> inOrder = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      CompletableFuture<Void> before = previous;
      previous = group.submit(Group::barrier);
      inOrder.add(
          previous.thenApply(
              nothing -> {
                threads.add(Thread.currentThread());
                return before.isDone();
              }));
    }

    release.complete(true);

    assertThat(inOrder).map(CompletableFuture::join).containsOnly(true);
    assertThat(threads).hasSizeLessThan(12);
  }

  @Test
  void aBlockingCallThatRacesASubmissionWaitsItsTurn() throws Exception {
    Group group = trial.own(alone());
    AtomicBoolean stop = new AtomicBoolean();
    FutureTask<Throwable> blocking =
        attempt(
            () -> {
              while (!stop.get()) {
                group.barrier();
              }
            });

    try {
      for (int i = 0; i < 5000; i++) {
        group
            .submit(
                same -> {
                  CallLog log = Communicator.behind(same).callLog();
                  long before = log.written();
                  same.barrier();
                  same.barrier();
                  assertThat(log.written()).isEqualTo(before + 2);
                })
            .get(SOON.toSeconds(), SECONDS);
      }
    } finally {
      stop.set(true);
    }

    assertThat(result(blocking)).isNull();
  }

  @Test
  void aFutureDoesNotKeepTheBuffersOfWorkThatNeverRan() {
    Group group = trial.form(Rings.tcp(), 2).get(0);
    CompletableFuture<Void> stuck = group.submit(Group::barrier);
    List<CompletableFuture<Void>> kept = new ArrayList<>();
    WeakReference<int[]> buffer = submitASum(group, kept);

    group.close();

    assertThat(List.of(stuck, kept.get(0)))
        .map(SubmitTest::failureOf)
        .hasOnlyElementsOfType(GroupClosedException.class);
    System.gc();
    assertThat(buffer.refersTo(null)).isTrue();
    assertThat(kept.get(0)).isCompletedExceptionally();
  }

  @ParameterizedTest(name = "in a sub-group of one: {0}")
  @ValueSource(booleans = {false, true})
  void workThatWaitsForABlockingCallTimesOut(boolean alone) {
    List<Group> groups =
        trial.form(Rings.tcp().callTimeout(Duration.ofMillis(alone ? 1000 : 200)), 2);
    Group group = alone ? Ranks.map(groups, all -> all.split(all.rank(), 0)).get(0) : groups.get(0);
    CompletableFuture<Void> deadlocked =
        group.submit(same -> CompletableFuture.runAsync(same::barrier).join());
    assertThat(failureOf(deadlocked))
        .isInstanceOf(CallTimeoutException.class)
        .hasMessageContaining("behind submitted work that made no call");
  }

  @Test
  void anInterruptBehindWorkFailsTheGroup() {
    Group group = trial.form(Rings.tcp(), 2).get(0);
    CompletableFuture<Void> stuck = group.submit(Group::barrier);
    Thread.currentThread().interrupt();
    Throwable thrown = catchThrowable(group::barrier);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(thrown).isInstanceOf(GroupClosedException.class);
    assertThat(failureOf(stuck)).hasMessageContaining("interrupted");
  }

  @Test
  void refusesNullAndSubmittingFromWithin() {
    Group group = trial.own(alone());
    assertThatThrownBy(() -> group.submit(null).join()).hasMessage("calls is null");
    assertThatThrownBy(() -> group.abort(null)).hasMessage("cause is null");
    assertThat(failureOf(group.submit(same -> same.submit(Group::barrier).join())))
        .hasMessageContaining("cannot submit more");
  }

  @Test
  void anAbortBeforeClosingReachesEveryRank() {
    for (int run = 0; run < 5; run++) {
      List<Throwable> thrown =
          Ranks.thrown(
              trial.form(Rings.tcp(), 3),
              group -> {
                try (group) {
                  if (group.rank() == 1) {
                    group.abort(new IllegalStateException("no such file"));
                  }
                  group.barrier();
                }
              });
      assertThat(thrown)
          .allSatisfy(one -> assertBlames(one, 1, "IllegalStateException: no such file"));
      assertThat(thrown.get(1))
          .isInstanceOf(PeerFailedException.class)
          .hasRootCauseMessage("no such file");
    }
  }

  private static WeakReference<int[]> submitASum(Group group, List<CompletableFuture<Void>> into) {
    int[] buffer = {1};
    into.add(group.submit(same -> same.allSum(buffer)));
    return new WeakReference<>(buffer);
  }

  private static Group alone() {
    return Communicator.alone(1, new CallStatistics()).handle();
  }

  private static Throwable failureOf(CompletableFuture<Void> future) {
    return catchThrowable(() -> future.get(SOON.toSeconds(), SECONDS)).getCause();
  }
}
