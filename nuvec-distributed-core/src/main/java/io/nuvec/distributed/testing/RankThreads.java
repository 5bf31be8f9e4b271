package io.nuvec.distributed.testing;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Threads;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.testing.LocalRanks.Computation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One run of {@link LocalRanks}: a thread for each rank, and what became of it. */
final class RankThreads<T extends @Nullable Object> {
  private static final Duration TIME_TO_STOP = Duration.ofSeconds(5);
  private static final Duration TIME_TO_HEAR = Duration.ofSeconds(2);

  private final Computation<T> computation;
  private final List<Thread> threads;
  private final List<Group> groups = new CopyOnWriteArrayList<>();
  private final CountDownLatch formed;
  private final CountDownLatch decided = new CountDownLatch(1);
  private final Map<Integer, T> results = new TreeMap<>();
  private final List<RankFailureException> failures = new ArrayList<>();

  private RankThreads(int size, Computation<T> computation, ObjIntConsumer<RankThreads<T>> life) {
    this.computation = computation;
    formed = new CountDownLatch(size);
    threads =
        IntStream.range(0, size)
            .mapToObj(rank -> Threads.create("rank-" + rank, () -> life.accept(this, rank)))
            .toList();
  }

  /** Ranks that form a group, and close it at the end. */
  static <T extends @Nullable Object> RankThreads<T> forming(
      List<GroupConfig> configs, Computation<T> computation) {
    return new RankThreads<T>(
        configs.size(), computation, (run, rank) -> run.live(rank, configs.get(rank)));
  }

  /** Ranks of a group that has formed, and stays open. */
  static <T extends @Nullable Object> RankThreads<T> on(
      List<Group> ranks, Computation<T> computation) {
    return new RankThreads<T>(
        ranks.size(), computation, (run, rank) -> run.compute(rank, ranks.get(rank)));
  }

  static void fail(Group group) {
    Communicator communicator = Communicator.behind(group);
    if (communicator == null || communicator.membership() != null) {
      throw new IllegalArgumentException(
          "this group did not come from LocalRanks.run or call. To fail a rank of your own, close it. For an elastic group, use LocalMembers.fail.");
    }
    communicator.abort(group.rank(), "rank " + group.rank() + " was failed by the test");
  }

  List<T> run(Duration limit) {
    threads.forEach(Thread::start);
    try {
      if (!threads.isEmpty()
          && !decided.await(TimeUnit.NANOSECONDS.convert(limit), TimeUnit.NANOSECONDS)) {
        failUnfinished("did not finish within " + limit.toMillis() / 1e3 + " s");
      }
      awaitThreads();
    } catch (InterruptedException e) {
      failUnfinished("had not finished when the test was interrupted");
      threads.forEach(Thread::interrupt);
      Thread.currentThread().interrupt();
    }
    return outcome();
  }

  private void live(int rank, GroupConfig config) {
    try (Group group = Distributed.connect(config)) {
      // A rank that the test has failed stays failed, so nobody must wait for it to come back.
      Objects.requireNonNull(Communicator.behind(group)).succeedWith(null);
      compute(rank, group);
    } catch (RuntimeException | Error e) {
      addFailure(rank, e);
    }
  }

  /**
   * A failure is recorded before the group is aborted, and so before the failures that it causes.
   */
  private void compute(int rank, Group group) {
    try {
      groups.add(group);
      awaitAllFormed();
      addResult(rank, computation.compute(group));
    } catch (Throwable e) {
      noteFailure(rank, e);
      group.abort(e);
      awaitAllDown();
      decided.countDown();
      return;
    }
    try {
      // Leaving now would turn the health of slower ranks down while they may still look at it.
      decided.await();
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private void awaitAllFormed() throws InterruptedException {
    formed.countDown();
    try {
      formed.await();
    } catch (InterruptedException e) {
      if (formed.getCount() > 0) {
        throw e;
      }
      // A quicker rank has failed already, and this one's first call will say why.
      Thread.currentThread().interrupt();
    }
  }

  /** No rank is interrupted until it has heard, so that its calls quote the cause. */
  private void awaitAllDown() {
    Deadline deadline = Deadline.after(TIME_TO_HEAR);
    while (decided.getCount() > 0
        && !deadline.hasPassed()
        && groups.stream().anyMatch(group -> group.health().cause().isEmpty())) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
    }
  }

  private synchronized void addResult(int rank, T result) {
    results.put(rank, result);
    if (results.size() == threads.size()) {
      decided.countDown();
    }
  }

  private void addFailure(int rank, Throwable cause) {
    noteFailure(rank, cause);
    decided.countDown();
  }

  private synchronized void noteFailure(int rank, Throwable cause) {
    if (failures.stream().noneMatch(failure -> failure.rank() == rank)) {
      failures.add(new RankFailureException(rank, cause));
    }
  }

  private synchronized void failUnfinished(String what) {
    // One pause of the JVM for all stacks: a pause for each takes minutes on a starved machine.
    Map<Thread, StackTraceElement[]> stacks = Thread.getAllStackTraces();
    for (int rank = 0; rank < threads.size(); rank++) {
      if (!results.containsKey(rank)) {
        TimeoutException stuck =
            new TimeoutException(what + "; ranks that had returned: " + results.keySet());
        stuck.setStackTrace(stacks.getOrDefault(threads.get(rank), new StackTraceElement[0]));
        addFailure(rank, stuck);
      }
    }
  }

  /** Bounded, since code that ignores an interrupt cannot be stopped. */
  private void awaitThreads() throws InterruptedException {
    if (hasFailed()) {
      threads.forEach(Thread::interrupt);
    }
    long deadline = System.nanoTime() + TIME_TO_STOP.toNanos();
    for (Thread thread : threads) {
      TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
    }
  }

  private synchronized boolean hasFailed() {
    return !failures.isEmpty();
  }

  private synchronized List<T> outcome() {
    if (failures.isEmpty()) {
      return Collections.unmodifiableList(new ArrayList<>(results.values()));
    }
    RankFailureException first = failures.get(0);
    failures.stream().skip(1).forEach(first::addSuppressed);
    // The test's own line is more use than that of the rank's thread, which the cause has.
    first.fillInStackTrace();
    throw first;
  }
}
