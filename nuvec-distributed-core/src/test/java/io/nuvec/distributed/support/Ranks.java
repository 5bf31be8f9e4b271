package io.nuvec.distributed.support;

import io.nuvec.distributed.Group;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;

/** Runs code as several ranks at once, each on a thread, within a time limit. */
public final class Ranks {
  private static final Duration LIMIT = Duration.ofSeconds(Long.getLong("nuvec.test.limit", 90));

  private Ranks() {}

  /** What one rank does. */
  public interface Action<T> {
    void run(T rank) throws Exception;
  }

  /** What one rank works out. */
  public interface Work<T, R> {
    R run(T rank) throws Exception;
  }

  public static <R> FutureTask<R> start(Callable<R> work) {
    FutureTask<R> task = new FutureTask<>(work);
    Thread thread = new Thread(task, "test-rank");
    thread.setDaemon(true);
    thread.start();
    return task;
  }

  /** The result for each rank number, as when forming. */
  public static <R> List<R> times(int size, Work<Integer, R> work) {
    return map(IntStream.range(0, size).boxed().toList(), work);
  }

  public static <T> void each(List<T> ranks, Action<T> action) {
    map(
        ranks,
        rank -> {
          action.run(rank);
          return true;
        });
  }

  /** Each rank's result. It fails as soon as one rank does, as the others may wait for that one. */
  public static <T, R> List<R> map(List<T> ranks, Work<T, R> work) {
    List<FutureTask<R>> tasks = ranks.stream().map(rank -> start(() -> work.run(rank))).toList();
    long deadline = System.nanoTime() + LIMIT.toNanos();
    List<R> results = new ArrayList<>();
    try {
      while (results.size() < tasks.size()) {
        try {
          results.add(tasks.get(results.size()).get(20, TimeUnit.MILLISECONDS));
        } catch (TimeoutException e) {
          for (FutureTask<R> task : tasks) {
            if (task.isDone()) {
              task.get();
            }
          }
          if (System.nanoTime() > deadline) {
            throw new AssertionError("rank " + results.size() + " took over " + LIMIT, e);
          }
        }
      }
      return results;
    } catch (ExecutionException e) {
      throw new AssertionError("a rank failed: " + e.getCause(), e.getCause());
    } catch (InterruptedException e) {
      throw new AssertionError("interrupted", e);
    } finally {
      tasks.forEach(task -> task.cancel(true));
    }
  }

  /** What each rank throws, or null for one that returns. */
  public static <T> List<Throwable> thrown(List<T> ranks, Action<T> action) {
    return map(
        ranks,
        rank -> {
          try {
            action.run(rank);
            return null;
          } catch (Exception e) {
            return e;
          }
        });
  }

  public static void close(List<? extends Group> groups) {
    each(groups, Group::close);
  }
}
