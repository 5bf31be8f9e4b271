package io.nuvec.distributed.spark;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.spark.Algorithm.Row;
import io.nuvec.distributed.spark.StuckJob.Point;
import io.nuvec.distributed.support.Prerequisites;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What holds both in one JVM and on a cluster. */
@Tag("loopback-only")
@Tag("spark")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SparkContract {
  Spark spark;

  abstract Spark start() throws IOException;

  /** Where a short run cancels a job. A full run tries every point. */
  abstract List<Point> someCancelPoints();

  abstract List<Point> someThrowPoints();

  @BeforeAll
  void startSpark() throws IOException {
    spark = start();
  }

  @AfterAll
  void stopSpark() {
    spark.close();
  }

  @AfterEach
  void noThreadOfTheLibraryIsLeftInAnyExecutor() {
    await()
        .pollDelay(Duration.ZERO)
        .untilAsserted(
            () ->
                assertThat(spark.partitions(4).flatMap(unused -> threads().iterator()).collect())
                    .isEmpty());
  }

  @Test
  void kMeansAndLogisticRegressionMatchTreeAggregateWithAnEmptyPartition() {
    JavaRDD<Row> rows =
        spark
            .context
            .parallelize(Row.random(300, 20, 4), 3)
            .filter(row -> TaskContext.getPartitionId() != 0);
    List<Algorithm> algorithms =
        List.of(new Algorithm.KMeans(5, 4), new Algorithm.LogisticRegression(20));

    List<double[]> models =
        SparkGroups.mapPartitions(
                rows,
                (group, input) -> {
                  List<Row> own = Algorithm.listOf(input);
                  return algorithms.stream()
                      .map(algorithm -> algorithm.inGroup(group, own, 3, i -> {}))
                      .iterator();
                })
            .collect();

    assertThat(models).hasSize(6);
    for (int i = 0; i < 2; i++) {
      double[] expected = algorithms.get(i).withTreeAggregate(rows, 3, iteration -> {});
      assertThat(expected).doesNotContain(Double.NaN);
      assertThat(expected).isNotEqualTo(algorithms.get(i).initialModel());
      assertThat(models.get(i)).containsExactly(expected, within(1e-12));
      assertThat(models.get(i)).isEqualTo(models.get(i + 2)).isEqualTo(models.get(i + 4));
    }
  }

  @Test
  void theDriverHasTheThrownMessageAndItsStackTrace() {
    for (int run = 0; run < (Prerequisites.isFullRun() ? 20 : 1); run++) {
      int thrower = run % 3;
      String message = "bad row in run " + run;
      JavaRDD<Object> job =
          SparkGroups.mapPartitions(
              spark.partitions(3),
              (group, rows) -> {
                if (group.rank() == thrower) {
                  throw new IOException(message);
                }
                group.barrier();
                return List.of().iterator();
              });

      assertThatThrownBy(job::collect)
          .hasMessageContaining("java.io.IOException: " + message)
          .hasMessageContaining("at " + SparkContract.class.getName());
      awaitFreeSlots(System.nanoTime());
    }
  }

  @ParameterizedTest
  @MethodSource("throwPoints")
  void aThrowFreesEverySlot(Point point, @TempDir Path folder) throws Exception {
    StuckJob job = new StuckJob(point, folder.toString());
    Future<?> result = startStuck(job);

    long start = System.nanoTime();
    job.makeThrow();

    assertThatThrownBy(() -> result.get(5, SECONDS)).cause().hasMessageContaining(StuckJob.MESSAGE);
    awaitFreeSlots(start);
    runNextJob();
  }

  @ParameterizedTest
  @MethodSource("cancelPoints")
  void cancellingFreesEverySlot(Point point, @TempDir Path folder) throws Exception {
    Future<?> result = startStuck(new StuckJob(point, folder.toString()));

    long start = System.nanoTime();
    result.cancel(false);

    awaitFreeSlots(start);
    runNextJob();
  }

  Stream<Point> cancelPoints() {
    return allOr(someCancelPoints());
  }

  /** No code of the application runs while a group forms. */
  Stream<Point> throwPoints() {
    return allOr(someThrowPoints()).filter(point -> point != Point.FORMING);
  }

  static Stream<Point> allOr(List<Point> some) {
    return Prerequisites.isFullRun() ? Stream.of(Point.values()) : some.stream();
  }

  Future<?> startStuck(StuckJob job) throws Exception {
    Future<?> result = job.on(spark.partitions(3)).collectAsync();
    job.awaitStuck();
    assertThat(spark.takenSlots()).isEqualTo(3);
    return result;
  }

  void awaitFreeSlots(long sinceNanos) {
    await().pollDelay(Duration.ZERO).until(() -> spark.takenSlots() == 0);
    Duration taken = Duration.ofNanos(System.nanoTime() - sinceNanos);
    System.out.println("slots were free after " + taken.toMillis() + " ms");
    assertThat(taken).isLessThan(Duration.ofSeconds(5));
  }

  void runNextJob() {
    assertThat(sums(spark.partitions(3)).collect()).containsExactly(3, 3, 3);
  }

  static JavaRDD<Integer> sums(JavaRDD<Integer> numbers) {
    return SparkGroups.mapPartitions(numbers, SparkContract::sum);
  }

  static Iterator<Integer> sum(Group group, Iterator<Integer> rows) {
    int[] sum = {0};
    rows.forEachRemaining(row -> sum[0] += row);
    group.allSum(sum);
    return List.of(sum[0]).iterator();
  }

  private static List<String> threads() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> name.startsWith("nuvec-"))
        .toList();
  }
}
