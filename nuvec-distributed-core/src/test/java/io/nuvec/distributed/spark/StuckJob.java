package io.nuvec.distributed.spark;

import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.Group;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;

/**
 * A job of three tasks that stay at one point for good. Through files, they say when they are
 * there, and rank 1 is told to throw.
 */
record StuckJob(Point point, String folder) implements Serializable {
  static final String MESSAGE = "row 7 has no label";
  private static final int VICTIM = 1;

  enum Point {
    /** Rank 1 is still reading its input, and the others wait for its address. */
    EXCHANGING,
    /** All have the addresses, at which nothing listens. */
    FORMING,
    /** Rank 0 is in a call, and rank 2 is asleep. */
    CALLING,
    /** Each result takes a call. */
    DRAINING_WITH_CALLS,
    /** The results never end, and take no calls. */
    DRAINING,
    /** The next step of the stage has taken one result, and stays busy. */
    PARTLY_DRAINED
  }

  JavaRDD<Integer> on(JavaRDD<Integer> three) {
    Map<String, String> settings =
        point == Point.FORMING
            ? Map.of("ring.listen", "127.0.0.1", "ring.advertise", "127.0.0.2")
            : Map.of();
    return SparkGroups.mapPartitions(three.mapPartitions(this::before), settings, this::inGroup)
        .mapPartitions(this::after);
  }

  void awaitStuck() throws InterruptedException {
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> IntStream.range(0, 3).allMatch(rank -> Files.exists(file("rank-" + rank))));
    // Nothing outside a task shows how far its forming is. Spark's exchange takes a second.
    Thread.sleep(point == Point.FORMING ? 2500 : 300);
  }

  void makeThrow() throws IOException {
    Files.createFile(file("throw"));
  }

  ProcessHandle victimsProcess() throws IOException {
    return ProcessHandle.of(Long.parseLong(Files.readString(file("rank-" + VICTIM)))).orElseThrow();
  }

  private Iterator<Integer> before(Iterator<Integer> rows) throws InterruptedException {
    if (point == Point.EXCHANGING || point == Point.FORMING) {
      arrive();
    }
    while (point == Point.EXCHANGING && isVictim() && !TaskContext.get().isInterrupted()) {
      throwIfTold();
      Thread.sleep(20);
    }
    return rows;
  }

  private Iterator<Integer> inGroup(Group group, Iterator<Integer> rows)
      throws InterruptedException {
    arrive();
    if (point == Point.CALLING) {
      if (group.rank() == 0) {
        group.barrier();
      }
      stayBusy();
    }
    return Stream.generate(
            () -> {
              if (point != Point.PARTLY_DRAINED) {
                throwIfTold();
              }
              if (point != Point.DRAINING) {
                group.barrier();
              }
              return 1;
            })
        .iterator();
  }

  private Iterator<Integer> after(Iterator<Integer> results) throws InterruptedException {
    if (point == Point.PARTLY_DRAINED) {
      results.next();
      stayBusy();
    }
    results.forEachRemaining(unused -> {});
    return Collections.emptyIterator();
  }

  private void stayBusy() throws InterruptedException {
    while (true) {
      throwIfTold();
      Thread.sleep(20);
    }
  }

  private void throwIfTold() {
    if (isVictim() && Files.exists(file("throw"))) {
      throw new IllegalStateException(MESSAGE);
    }
  }

  private static boolean isVictim() {
    return TaskContext.getPartitionId() == VICTIM;
  }

  private void arrive() {
    try {
      Files.writeString(
          file("rank-" + TaskContext.getPartitionId()), "" + ProcessHandle.current().pid());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path file(String name) {
    return Path.of(folder, name);
  }
}
