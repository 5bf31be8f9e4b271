package io.nuvec.distributed.spark;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.spark.StuckJob.Point;
import io.nuvec.distributed.support.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Two executor processes, with the variables of other launchers in their environment. */
class SparkStandaloneIT extends SparkContract {
  @Override
  Spark start() throws IOException {
    Spark started =
        Spark.standalone(
            new SparkConf()
                .set(
                    "spark.executor.extraJavaOptions",
                    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dnuvec.distributed.size=9")
                .setExecutorEnv("MLX_RANK", "7")
                .setExecutorEnv("MLX_HOSTFILE", "no-such-file.json")
                .setExecutorEnv("OMPI_COMM_WORLD_RANK", "5")
                .setExecutorEnv("OMPI_COMM_WORLD_SIZE", "6")
                .setExecutorEnv("NUVEC_DISTRIBUTED_BACKEND", "jaccl"));
    // At once, so that it has to wait for the executors.
    assertThat(sums(started.partitions(4)).collect()).containsExactly(6, 6, 6, 6);
    return started;
  }

  @Override
  List<Point> someCancelPoints() {
    return List.of(Point.EXCHANGING);
  }

  @Override
  List<Point> someThrowPoints() {
    return List.of(Point.DRAINING);
  }

  @Test
  void ranksInTwoProcessesShareMemory() {
    List<String> facts =
        SparkGroups.mapPartitions(
                spark.partitions(4),
                (group, rows) -> {
                  assertThat(System.getenv("MLX_RANK")).isEqualTo("7");
                  assertThat(group.rank()).isEqualTo(rows.next());
                  assertThat(group.health().peers())
                      .extracting(GroupHealth.Peer::transport)
                      .containsExactly("shm", "shm", "shm");
                  return List.of("process " + ProcessHandle.current().pid()).iterator();
                })
            .collect();

    assertThat(facts.stream().distinct()).hasSize(2);
  }

  @Test
  void tooFewSlotsIsAnErrorAfterTheFormTimeout() {
    assertThatThrownBy(
            () ->
                SparkGroups.mapPartitions(
                    spark.partitions(5), Map.of("form-timeout", "200ms"), SparkContract::sum))
        .isInstanceOf(GroupUnavailableException.class)
        .hasMessageContainingAll("has 5 partitions", "slots for 4", "add executors");
  }

  @Test
  void jobsLeaveNoDescriptorsMappingsOrFilesBehind() throws IOException {
    Prerequisites.requireFullRun();
    List<String> files = sharedMemoryFiles();
    runGoodAndFailingJobs(1);
    long before = descriptorsAndMappings();

    runGoodAndFailingJobs(4);

    // One left by each task would make 16 in each executor. Spark itself may open a few.
    await().untilAsserted(() -> assertThat(descriptorsAndMappings()).isLessThan(before + 8));
    assertThat(sharedMemoryFiles()).isSubsetOf(files);
  }

  @ParameterizedTest
  @MethodSource("killPoints")
  void aKilledExecutorFreesEverySlot(Point point, @TempDir Path folder) throws Exception {
    StuckJob job = new StuckJob(point, folder.toString());
    Future<?> result = startStuck(job);

    long start = System.nanoTime();
    job.victimsProcess().destroyForcibly();

    assertThatThrownBy(() -> result.get(5, SECONDS)).isInstanceOf(ExecutionException.class);
    awaitFreeSlots(start);
    runNextJob();
    spark.awaitSlots(4);
  }

  Stream<Point> killPoints() {
    return allOr(List.of(Point.CALLING));
  }

  @Test
  void aStageBeforeAShuffleRunsAgainWhenAnExecutorDies() {
    Prerequisites.requireFullRun();
    JavaRDD<Integer> sums =
        SparkGroups.mapPartitions(spark.partitions(3), SparkStandaloneIT::dieOnceAndSum);

    assertThat(sums.repartition(1).collect()).containsExactly(3, 3, 3);
    spark.awaitSlots(4);
  }

  @Test
  void aDatasetsStageRunsAgainWhenAnExecutorDies() {
    Prerequisites.requireFullRun();
    Dataset<Integer> numbers =
        spark.session().createDataset(spark.partitions(3).rdd(), Encoders.INT());

    Dataset<Integer> sums =
        SparkDatasets.mapPartitions(numbers, SparkStandaloneIT::dieOnceAndSum, Encoders.INT());

    assertThat(sums.collectAsList()).containsExactly(3, 3, 3);
    spark.awaitSlots(4);
  }

  private static Iterator<Integer> dieOnceAndSum(Group group, Iterator<Integer> rows) {
    if (group.rank() == 1 && TaskContext.get().stageAttemptNumber() == 0) {
      Runtime.getRuntime().halt(1);
    }
    return sum(group, rows);
  }

  private void runGoodAndFailingJobs(int pairs) {
    JavaRDD<Integer> failing =
        sums(spark.partitions(4)).map(sum -> sum / TaskContext.getPartitionId());
    for (int pair = 0; pair < pairs; pair++) {
      assertThat(sums(spark.partitions(4)).count()).isEqualTo(4);
      assertThatThrownBy(failing::collect).hasMessageContaining("by zero");
    }
  }

  /** The most that any executor holds after a collection. */
  private long descriptorsAndMappings() {
    return spark
        .partitions(4)
        .map(
            unused -> {
              System.gc();
              try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"));
                  Stream<String> maps = Files.lines(Path.of("/proc/self/maps"))) {
                return open.count() + maps.filter(line -> line.contains("/dev/shm")).count();
              }
            })
        .reduce(Math::max);
  }

  private static List<String> sharedMemoryFiles() throws IOException {
    try (Stream<Path> files = Files.list(Path.of("/dev/shm"))) {
      return files.map(Path::toString).filter(name -> name.contains("nuvec")).toList();
    }
  }
}
