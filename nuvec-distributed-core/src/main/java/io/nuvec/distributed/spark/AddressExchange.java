package io.nuvec.distributed.spark;

import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.config.GroupConfig;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.BarrierTaskContext;

/**
 * Passes the tasks' addresses around with Spark's {@code allGather}.
 *
 * <p>Tasks can arrive minutes apart, as Spark may first sort or cache a partition, and that time
 * must not count against {@code form-timeout}. A barrier beforehand would cost every stage another
 * second. Instead, each task also says when it arrived. If those times are far apart, all tasks
 * discard this exchange and make a second one.
 */
final class AddressExchange implements Function<String, List<String>> {
  private final BarrierTaskContext task;
  private final GroupConfig config;
  private final long arrival = System.currentTimeMillis();
  private final CompletableFuture<Boolean> firstWasDiscarded = new CompletableFuture<>();
  private volatile boolean begun;

  AddressExchange(BarrierTaskContext task, GroupConfig config) {
    this.task = task;
    this.config = config;
  }

  @Override
  public List<String> apply(String own) {
    begun = true;
    try {
      List<String[]> all =
          Stream.of(task.allGather(arrival + " " + own)).map(one -> one.split(" ", 2)).toList();
      LongSummaryStatistics arrivals =
          all.stream().mapToLong(one -> Long.parseLong(one[0])).summaryStatistics();
      boolean farApart =
          arrivals.getMax() - arrivals.getMin() > config.formTimeout().toMillis() / 2;
      if (firstWasDiscarded.complete(farApart) && farApart) {
        throw new GroupUnavailableException("the tasks arrived far apart");
      }
      return all.stream().map(one -> one[1]).toList();
    } finally {
      firstWasDiscarded.complete(false);
    }
  }

  /** After forming has failed: waits for late tasks, and says whether all will now try again. */
  boolean awaitSecondTry() throws InterruptedException, ExecutionException {
    try {
      return begun && firstWasDiscarded.get(config.callTimeout().toNanos(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw new GroupUnavailableException(
          ("rank %d waited %d s for the stage's other tasks to start. If their input is that slow,"
                  + " raise spark.nuvec.distributed.call-timeout.")
              .formatted(task.partitionId(), (System.currentTimeMillis() - arrival) / 1000));
    }
  }

  /** Ends an {@code allGather} that is under way, which otherwise ignores interrupts for a year. */
  void abandon() {
    if (!task.isInterrupted()) {
      task.markInterrupted("its group did not form");
    }
  }
}
