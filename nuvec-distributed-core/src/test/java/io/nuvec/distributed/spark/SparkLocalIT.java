package io.nuvec.distributed.spark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import io.nuvec.distributed.spark.StuckJob.Point;
import io.nuvec.distributed.support.DocumentedCode;
import io.nuvec.distributed.support.Prerequisites;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.storage.RDDBlockId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Three tasks in this JVM. */
class SparkLocalIT extends SparkContract {
  private static final Pattern KEY = Pattern.compile("[0-9a-f]{64}");
  private static volatile Group lastGroup;

  @Override
  Spark start() throws IOException {
    return Spark.local(
        new SparkConf()
            .set("spark.nuvec.distributed.sharedMemory", "false")
            .set("spark.dynamicAllocation.enabled", "true") // Which local mode ignores.
            .set("spark.eventLog.enabled", "true")
            .set("spark.eventLog.compress", "false")
            .set("spark.eventLog.dir", Spark.HOME.toString()));
  }

  @Override
  List<Point> someCancelPoints() {
    return List.of(Point.FORMING);
  }

  @Override
  List<Point> someThrowPoints() {
    return List.of(Point.PARTLY_DRAINED);
  }

  @Test
  void thePagesExampleFitsALine(@TempDir Path classes) throws Exception {
    DocumentedCode.compile("docs/spark.md", classes);
    Dataset<Row> points =
        spark.session().range(-1, 3, 1, 3).selectExpr("double(id) x", "double(3 * id + 2) y");

    try (URLClassLoader loader = new URLClassLoader(new URL[] {classes.toUri().toURL()})) {
      // On Spark 4 a session's tasks do not see the jars that are added to the context later.
      spark.session().sql("ADD JAR " + Spark.jar("example.jar", "-C", classes.toString(), "."));
      Object line =
          loader.loadClass("LineFit").getMethod("fit", Dataset.class).invoke(null, points);
      assertThat(((List<?>) line).stream().mapToDouble(Double.class::cast).toArray())
          .containsExactly(new double[] {3, 2}, within(1e-6));
    }
  }

  @Test
  void anyActionWorksOnTheResultsOfADataset() {
    Dataset<Row> numbers = spark.session().range(0, 30, 1, 3).toDF("number").filter("number >= 10");

    Dataset<String> totals =
        SparkDatasets.mapPartitions(
            numbers,
            (group, rows) -> {
              long[] sum = {0};
              rows.forEachRemaining(row -> sum[0] += row.<Long>getAs("number"));
              group.allSum(sum);
              return List.of(group.rank() + " has", group.rank() + ": " + sum[0]).iterator();
            },
            Encoders.STRING());

    assertThat(totals.first()).endsWith(" has");
    assertThat(totals.collectAsList())
        .hasSize(6)
        .containsSequence("0 has", "0: 390")
        .containsSequence("1 has", "1: 390")
        .containsSequence("2 has", "2: 390");
  }

  @Test
  void tooFewSlotsIsAnErrorAtOnce() {
    assertThatThrownBy(() -> sums(spark.partitions(4)))
        .isInstanceOf(GroupUnavailableException.class)
        .hasMessageContainingAll("has 4 partitions", "slots for 3", "repartition(3)", "local[4]");
  }

  @Test
  void onePartitionAndNoneNeedNoPeers() {
    assertThat(sums(spark.context.parallelize(List.of(4, 5), 1)).collect()).containsExactly(9);
    assertThat(sums(spark.context.emptyRDD()).collect()).isEmpty();
  }

  @Test
  void theGroupIsClosedOnceTheResultsAreDrained() {
    JavaRDD<Boolean> upWhileDraining =
        SparkGroups.mapPartitions(
            spark.partitions(1),
            (group, rows) -> {
              lastGroup = group;
              return Stream.generate(() -> group.health().isUp()).limit(1).iterator();
            });

    JavaRDD<Boolean> andAfterwards =
        upWhileDraining.mapPartitions(
            up -> List.of(up.next(), up.hasNext(), lastGroup.health().isUp()).iterator());

    assertThat(andAfterwards.collect()).containsExactly(true, false, false);
  }

  @Test
  void resultsMayBeLeftUndrainedAndAStageMayHaveTwoGroups() {
    JavaRDD<Integer> endless =
        SparkGroups.mapPartitions(
            spark.partitions(3),
            (group, rows) ->
                Stream.generate(() -> sum(group, List.of(1).iterator()).next()).iterator());

    JavaRDD<Integer> firsts = endless.mapPartitions(all -> List.of(all.next()).iterator());

    assertThat(sums(firsts).collect()).containsExactly(9, 9, 9);
  }

  @Test
  void aNullForResultsIsExplained() {
    assertThatThrownBy(
            SparkGroups.mapPartitions(spark.partitions(1), (group, rows) -> null)::collect)
        .hasMessageContaining("returned null");
  }

  @Test
  void aStagesSettingsOverrideSparksConfiguration() {
    assertThat(transports(Map.of())).containsExactly("tcp+aes-gcm", "tcp+aes-gcm");
    assertThat(transports(Map.of("nuvec.distributed.shared-memory", "on", "ring.advertise", "lo")))
        .containsExactly("shm", "shm");
  }

  @Test
  void aWrongSettingIsAnErrorOnTheDriver() {
    assertThatThrownBy(() -> transports(Map.of("timeout", "soon")))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("timeout", "soon", "the settings given to SparkGroups");
    assertThatThrownBy(() -> transports(Map.of("key", "a secret of my very own")))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("key is no setting", "call-timeout")
        .hasMessageNotContaining("my very own");
  }

  @Test
  void anInterfaceThatIsMissingIsNamed() {
    assertThatThrownBy(() -> transports(Map.of("ring.advertise", "eth9", "form-timeout", "0.3")))
        .hasMessageContainingAll("eth9", "neither a name that resolves nor an interface");
  }

  @Test
  void slowInputDoesNotCountAgainstTheFormTimeout() {
    Prerequisites.requireFullRun();
    JavaRDD<Integer> skewed =
        spark
            .partitions(3)
            .mapPartitions(
                rows -> {
                  Thread.sleep(TaskContext.getPartitionId() == 1 ? 4200 : 0);
                  return rows;
                });

    assertThat(
            SparkGroups.mapPartitions(skewed, Map.of("form-timeout", "4"), SparkContract::sum)
                .collect())
        .containsExactly(3, 3, 3);
  }

  @Test
  void aFormTimeoutBelowSparksOwnDelayIsEnough() {
    assertThat(transports(Map.of("form-timeout", "0.2"))).hasSize(2);
  }

  @Test
  void inputThatNeverComesIsAnErrorAfterTheCallTimeout() {
    Prerequisites.requireFullRun();
    JavaRDD<Integer> skewed =
        spark
            .partitions(2)
            .mapPartitions(
                rows -> {
                  TaskContext task = TaskContext.get();
                  while (task.partitionId() == 0 && !task.isInterrupted()) {
                    Thread.sleep(50);
                  }
                  return rows;
                });
    Map<String, String> settings = Map.of("form-timeout", "4", "call-timeout", "1");

    assertThatThrownBy(SparkGroups.mapPartitions(skewed, settings, SparkContract::sum)::collect)
        .hasMessageContainingAll("rank 1 waited", "call-timeout");
  }

  @ParameterizedTest
  @CsvSource({"false, 1, 1", "true, 1, 2"})
  @Timeout(20)
  void resultsThatAreOnlyPartlyCachedAreAnErrorAtOnce(
      boolean derived, int firstLost, int lastLost) {
    JavaRDD<Integer> sums = sums(spark.partitions(3).cache());
    JavaRDD<Integer> cached = (derived ? sums.map(Math::abs) : sums).cache();
    assertThat(cached.count()).isEqualTo(3);
    assertThat(cached.collect()).containsExactly(3, 3, 3);
    for (int lost = firstLost; lost <= lastLost; lost++) {
      spark.context.env().blockManager().removeBlock(new RDDBlockId(cached.id(), lost), true);
    }

    assertThatThrownBy(cached::collect)
        .hasMessageContainingAll(
            "lost partition " + lastLost + " of RDD " + cached.id(), "unpersist()");
    assertThat(cached.unpersist(true).collect()).containsExactly(3, 3, 3);
  }

  @Test
  void theKeyIsFreshAndInNoLogOrEvent() throws Exception {
    JavaRDD<Integer> job = sums(spark.partitions(3));
    String key = keyOf(job);
    assertThat(keyOf(sums(spark.partitions(3)))).isNotEqualTo(key);
    PrintStream original = System.err;
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    try {
      System.setErr(new PrintStream(log, true, ISO_8859_1));
      spark.context.setLogLevel("TRACE");
      assertThat(job.collect()).hasSize(3);
    } finally {
      spark.context.setLogLevel("INFO");
      System.setErr(original);
    }
    assertThat(spark.takenSlots()).isZero();

    assertThat(log.toString(ISO_8859_1)).contains("joined the ring").doesNotContain(key);
    // The UI is built from these events.
    try (Stream<Path> files = Files.walk(Spark.HOME)) {
      Path events =
          files
              .filter(file -> file.getFileName().toString().matches("(events_.*)?local-\\d+.*"))
              .filter(Files::isRegularFile)
              .findFirst()
              .orElseThrow();
      assertThat(Files.readString(events)).contains("SparkGroups").doesNotContain(key);
    }
  }

  @Test
  void aFunctionThatCannotBeSerializedDoesNotShowTheKey() {
    Object captured = new Object();

    Throwable thrown =
        catchThrowable(
            () ->
                SparkGroups.mapPartitions(
                    spark.partitions(3), (group, rows) -> List.of(captured).iterator()));

    assertThat(thrown).hasMessageContaining("not serializable");
    assertThat(thrown.getCause().getMessage()).doesNotContainPattern(KEY);
  }

  private List<String> transports(Map<String, String> settings) {
    return SparkGroups.mapPartitions(
            spark.partitions(2),
            settings,
            (group, rows) -> List.of(group.health().peers().get(0).transport()).iterator())
        .collect();
  }

  private static String keyOf(JavaRDD<?> job) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(job.rdd());
    }
    Matcher key = KEY.matcher(bytes.toString(ISO_8859_1));
    assertThat(key.find()).isTrue();
    return key.group();
  }
}
