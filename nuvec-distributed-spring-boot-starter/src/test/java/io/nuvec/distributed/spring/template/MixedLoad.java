package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/**
 * Listeners and callers that mix everything that can befall an invocation, and check each result.
 * One instance is one rank's part.
 */
class MixedLoad {
  private static final int CALLERS = 8;
  private static final List<String> LISTENERS = List.of("ordered", "wide", "wide", "narrow");

  enum Fault {
    NONE,
    THROW_BEFORE_CALLS,
    THROW_BETWEEN_CALLS,
    SKIP_CALLS,
    SLEEP,
    IGNORE_INTERRUPT
  }

  /** The ballast makes some requests too large to travel in their offer. */
  record Task(long id, Fault fault, int faultyRank, boolean calls, String ballast) {}

  record Reply(long id, int rank, int size, long sum, int ballast) {}

  final Queue<String> violations = new ConcurrentLinkedQueue<>();
  final Map<String, LongAdder> outcomes = new ConcurrentHashMap<>();
  final AtomicInteger finished = new AtomicInteger();

  /** A bit for each id, by the seed of its caller, so that the checks themselves hardly grow. */
  private final Map<Long, BitSet> ran = new HashMap<>();

  private final BitSet deniedStart = new BitSet();
  private final AtomicInteger orderedAtOnce = new AtomicInteger();
  private final AtomicInteger narrowAtOnce = new AtomicInteger();
  private final AtomicInteger lastNumber = new AtomicInteger();
  private volatile boolean stopping;
  private CompletableFuture<Void> callers = CompletableFuture.completedFuture(null);
  private long seed;

  @Autowired private GroupOperations template;

  @GroupListener(value = "ordered", interruptible = true)
  Reply ordered(Task task, Group group) throws InterruptedException {
    return limited(orderedAtOnce, 1, task, group);
  }

  @GroupListener(value = "narrow", concurrency = 2)
  Reply narrow(Task task, Group group) throws InterruptedException {
    return limited(narrowAtOnce, 2, task, group);
  }

  @GroupListener(value = "wide", concurrency = 6, interruptible = true)
  Reply wide(Task task, Group group) throws InterruptedException {
    check(markRun(task.id()), "ran twice", task);
    Fault fault = task.faultyRank() == group.rank() ? task.fault() : Fault.NONE;
    switch (fault) {
      case THROW_BEFORE_CALLS -> throw new Planned(task);
      case SLEEP -> Thread.sleep(60);
      case IGNORE_INTERRUPT ->
          Deadline.after(Duration.ofMillis(180)).awaitUninterruptibly(new CountDownLatch(1));
      default -> {}
    }
    long[] sum = {task.id()};
    if (task.calls() && fault != Fault.SKIP_CALLS) {
      group.allSum(sum);
      check(sum[0] == task.id() * group.size(), "summed with another invocation", task);
      if (fault == Fault.THROW_BETWEEN_CALLS) {
        throw new Planned(task);
      }
      long[] rootsId = {group.rank() == 0 ? task.id() : 0};
      group.broadcast(TypedBuffer.of(rootsId), 0);
      check(rootsId[0] == task.id(), "got another invocation's broadcast", task);
    }
    return new Reply(task.id(), group.rank(), group.size(), sum[0], task.ballast().length());
  }

  /** The seed must be this instance's alone. From Java 21 the callers are virtual threads. */
  void start(long seed) {
    this.seed = seed;
    @SuppressWarnings("resource") // It holds nothing.
    SimpleAsyncTaskExecutor threads = new SimpleAsyncTaskExecutor();
    threads.setVirtualThreads(Runtime.version().feature() >= 21);
    callers =
        CompletableFuture.allOf(
            IntStream.range(0, CALLERS)
                .mapToObj(i -> new Random(seed * CALLERS + i))
                .map(random -> CompletableFuture.runAsync(() -> callUntilStopped(random), threads))
                .toArray(CompletableFuture[]::new));
  }

  /** Returns once every invocation has ended, with all that went wrong. */
  List<String> stop() throws Exception {
    stopping = true;
    callers.get(30, TimeUnit.SECONDS);
    synchronized (this) {
      check(
          !deniedStart.intersects(ran.getOrDefault(seed, new BitSet())),
          "some ran after all",
          seed);
    }
    return violations.stream().limit(10).toList();
  }

  private Reply limited(AtomicInteger atOnce, int most, Task task, Group group)
      throws InterruptedException {
    try {
      check(atOnce.incrementAndGet() <= most, "too many ran at once", task);
      return wide(task, group);
    } finally {
      atOnce.decrementAndGet();
    }
  }

  private synchronized boolean markRun(long id) {
    BitSet bits = ran.computeIfAbsent(id >> 32, caller -> new BitSet());
    boolean first = !bits.get((int) id);
    bits.set((int) id);
    return first;
  }

  private void callUntilStopped(Random random) {
    while (!stopping) {
      Task task = nextTask(random);
      String outcome;
      try {
        outcome = call(task, random);
      } catch (CompletionException e) {
        outcome = failed(task, e.getCause());
      } catch (RuntimeException e) {
        outcome = failed(task, e);
      }
      outcomes.computeIfAbsent(outcome, name -> new LongAdder()).increment();
      if (outcome.equals(GroupUnavailableException.class.getSimpleName())) {
        LockSupport.parkNanos(20_000_000);
      } else {
        finished.incrementAndGet();
      }
    }
  }

  private Task nextTask(Random random) {
    int dice = random.nextInt(1000);
    Fault fault = Fault.NONE;
    if (dice < 2) {
      fault = Fault.IGNORE_INTERRUPT;
    } else if (dice < 26) {
      fault = Fault.values()[1 + dice % 4];
    }
    return new Task(
        seed << 32 | lastNumber.incrementAndGet(),
        fault,
        random.nextInt(3),
        random.nextInt(4) > 0,
        "x".repeat(random.nextInt(20) == 0 ? random.nextInt(20_000) : 0));
  }

  private String call(Task task, Random random) {
    String listener = LISTENERS.get(random.nextInt(LISTENERS.size()));
    boolean hasty = task.fault().compareTo(Fault.SLEEP) >= 0 || random.nextInt(50) == 0;
    GroupOperations view =
        template.withTimeout(Duration.ofMillis(hasty ? 1 + random.nextInt(50) : 20_000));
    int way = random.nextInt(20);
    if (way < 6) {
      verify(task, view.invoke(listener, task, Reply.class), -1);
    } else if (way < 10) {
      List<RankResult<Reply>> results = view.invokeAllSettled(listener, task, Reply.class);
      results.stream()
          .filter(RankResult::isSuccess)
          .forEach(one -> verify(task, one.value(), one.rank()));
      return results.stream().allMatch(RankResult::isSuccess) ? "success" : "partial";
    } else {
      CompletableFuture<List<Reply>> future = view.invokeAllAsync(listener, task, Reply.class);
      if (way == 10 && future.cancel(true)) {
        return "cancelled";
      }
      List<Reply> replies = future.join();
      IntStream.range(0, replies.size()).forEach(rank -> verify(task, replies.get(rank), rank));
    }
    return "success";
  }

  private void verify(Task task, Reply reply, int rank) {
    boolean summed =
        task.calls() && !(task.fault() == Fault.SKIP_CALLS && task.faultyRank() == reply.rank());
    Reply right =
        new Reply(
            task.id(),
            rank < 0 ? reply.rank() : rank,
            reply.size(),
            task.id() * (summed ? reply.size() : 1),
            task.ballast().length());
    check(reply.equals(right), "got " + reply, task);
  }

  private String failed(Task task, Throwable error) {
    if (error instanceof GroupUnavailableException
        || (error instanceof InvocationTimeoutException timeout && !timeout.mayHaveStarted())) {
      synchronized (this) {
        deniedStart.set((int) task.id());
      }
    }
    String message = "" + error.getMessage();
    boolean explained =
        error instanceof GroupUnavailableException
            || error instanceof PeerFailedException
            || error instanceof GroupClosedException
            || (error instanceof InvocationTimeoutException && !message.contains("20000 ms"))
            || (error instanceof ListenerFailedException && message.endsWith("task " + task.id()))
            || (error instanceof CallMismatchException && task.fault() == Fault.SKIP_CALLS);
    check(explained, "failed with " + error, task);
    return error.getClass().getSimpleName();
  }

  private void check(boolean holds, String what, Object subject) {
    if (!holds) {
      violations.add(what + ": " + subject.toString().replaceAll("x{9,}", "x"));
    }
  }

  /** With no stack trace, which would fill the log. */
  private static final class Planned extends RuntimeException {
    Planned(Task task) {
      super("task " + task.id(), null, false, false);
    }
  }
}
