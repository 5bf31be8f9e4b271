package io.nuvec.distributed.spark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.registry.GroupRegistry;
import java.util.Iterator;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.api.java.function.FlatMapFunction2;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.TaskFailureListener;
import org.jspecify.annotations.Nullable;

/** One task's group, which ends with the task, however that ends. */
final class GroupTask {
  private static final long POLL_MILLIS = 50;

  /** How long a cancelled task has to end by itself, before its thread is interrupted. */
  private static final long GRACE_MILLIS = 1000;

  /** How long a task that failed because of another holds back, so that the other reports first. */
  private static final long HOLD_BACK_MILLIS = 1000;

  private final BarrierTaskContext task;
  private final AddressExchange exchange;
  private final GroupRegistry registry;
  private final Thread taskThread = Thread.currentThread();
  private final CountDownLatch cancelled = new CountDownLatch(1);
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile @Nullable Group group;

  GroupTask(BarrierTaskContext task, StageSettings settings) {
    this.task = task;
    GroupConfig config = settings.forTask(task);
    exchange = new AddressExchange(task, config);
    registry = new GroupRegistry(config.toBuilder().addressExchange(exchange).build());
  }

  <T, R> Iterator<R> run(FlatMapFunction2<Group, Iterator<T>, R> function, Iterator<T> rows)
      throws Exception {
    // Listeners also hear of what is thrown later in the stage, and of results left undrained.
    task.addTaskFailureListener((TaskFailureListener) (context, error) -> failed(error));
    task.addTaskCompletionListener((TaskCompletionListener) context -> completed());
    Thread watcher = new Thread(this::watch, "nuvec-spark-" + task.partitionId());
    watcher.setDaemon(true);
    watcher.start();
    CachedResults.requireAllOrNone(task);
    Group formed = form();
    group = formed;
    return closingWhenDrained(
        Objects.requireNonNull(
            function.call(formed, rows),
            "the function given to SparkGroups returned null. For no results, return"
                + " Collections.emptyIterator()."));
  }

  private Group form() throws InterruptedException, ExecutionException {
    try {
      return registry.init();
    } catch (GroupUnavailableException e) {
      if (!exchange.awaitSecondTry()) {
        throw e;
      }
      return registry.init();
    }
  }

  private <R> Iterator<R> closingWhenDrained(Iterator<R> results) {
    return new Iterator<>() {
      private boolean drained;

      @Override
      public boolean hasNext() {
        if (task.isInterrupted()) {
          throw new TaskKilledException("the task was cancelled while its results were read");
        }
        if (!drained && !results.hasNext()) {
          drained = true;
          registry.close();
        }
        return !drained;
      }

      @Override
      public R next() {
        return results.next();
      }
    };
  }

  /** Spark cancels a task by setting a flag, which a thread that waits for a peer never sees. */
  private void watch() {
    try {
      while (!task.isInterrupted()) {
        if (ended.await(POLL_MILLIS, MILLISECONDS)) {
          return;
        }
      }
      cancelled.countDown();
      abort(new CancellationException("Spark cancelled its task"));
      registry.close();
      ended.await(GRACE_MILLIS, MILLISECONDS);
      interruptUnlessEnded();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void failed(Throwable error) {
    if (group == null) {
      exchange.abandon();
    }
    abort(error);
    if (error instanceof PeerFailedException) {
      // The driver shows only the first failure, and then cancels the other tasks.
      try {
        cancelled.await(HOLD_BACK_MILLIS, MILLISECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void abort(Throwable cause) {
    Group formed = group;
    if (formed != null) {
      formed.abort(cause);
    }
  }

  private void completed() {
    synchronized (this) {
      ended.countDown();
    }
    registry.close();
  }

  /** Under the lock, so that the thread cannot have moved on to another task. */
  private synchronized void interruptUnlessEnded() {
    if (ended.getCount() > 0) {
      taskThread.interrupt();
    }
  }
}
