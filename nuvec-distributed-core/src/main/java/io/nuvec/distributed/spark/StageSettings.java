package io.nuvec.distributed.spark;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.config.GroupConfig;
import java.io.Serializable;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import scala.Tuple2;

/**
 * What the driver tells each task about its group. It travels with the task's code, which Spark
 * neither logs nor shows. It is no record, as Spark prints objects that it fails to serialize.
 */
final class StageSettings implements Serializable {
  private static final long serialVersionUID = 1;
  private static final String PREFIX = "nuvec.distributed.";
  private static final String SPARK_PREFIX = "spark." + PREFIX;
  private static final Pattern PORT_AT_MOST = Pattern.compile("(:\\d+)?");
  private static final Pattern EVERY_INTERFACE =
      Pattern.compile("|::|(0\\.0\\.0\\.0|\\[::])(:\\d+)?");

  /** Spark's {@code allGather} looks for its answer only once a second. */
  private static final Duration LEAST_FORM_TIMEOUT = Duration.ofSeconds(4);

  /** The others say who is in the group, which is for Spark to decide. */
  private static final List<String> SETTABLE =
      List.of(
          "timeout",
          "form-timeout",
          "call-timeout",
          "ring.advertise",
          "ring.listen",
          "encrypt",
          "shared-memory");

  private final Map<String, String> fromSpark = new HashMap<>();
  private final Map<String, String> fromCaller = new HashMap<>();
  private final String secret;

  StageSettings(SparkConf conf, Map<String, String> settings) {
    for (Tuple2<String, String> entry : conf.getAllWithPrefix(SPARK_PREFIX)) {
      fromSpark.put(property(SPARK_PREFIX + entry._1()), entry._2());
    }
    settings.forEach((name, value) -> fromCaller.put(property(name), value));
    byte[] random = new byte[32];
    new SecureRandom().nextBytes(random);
    secret = HexFormat.of().formatHex(random);
  }

  /** Fails on the driver for a value that would fail in every task. */
  GroupConfig check(int partitions) {
    return builder().size(Math.max(1, partitions)).build();
  }

  /** All that a task needs but the address exchange. Each attempt at a stage has its own key. */
  GroupConfig forTask(TaskContext task) {
    Duration formTimeout = check(task.numPartitions()).formTimeout();
    // Where other executors fetch this one's blocks, so they are known to reach it.
    return builderAt(SparkEnv.get().blockManager().blockManagerId().host())
        .key(secret + "/" + task.stageId() + "/" + task.stageAttemptNumber())
        .formTimeout(Collections.max(List.of(formTimeout, LEAST_FORM_TIMEOUT)))
        .rank(task.partitionId())
        .size(task.numPartitions())
        .build();
  }

  /** Advertises this host, unless the settings name another. */
  GroupConfig.Builder builderAt(String host) {
    String advertise = valueOf("ring.advertise");
    return PORT_AT_MOST.matcher(advertise).matches()
            && EVERY_INTERFACE.matcher(valueOf("ring.listen")).matches()
        ? builder().set("ring.advertise", host + advertise)
        : builder();
  }

  private GroupConfig.Builder builder() {
    return GroupConfig.builder()
        .read("Spark's configuration", fromSpark::get)
        .read("the settings given to SparkGroups", fromCaller::get)
        .key(secret)
        .strict(true);
  }

  /** Empty if it is not set. */
  private String valueOf(String name) {
    return Stream.of(fromCaller, fromSpark)
        .map(source -> source.getOrDefault(PREFIX + name, "").strip())
        .filter(value -> !value.isEmpty())
        .findFirst()
        .orElse("");
  }

  /** Takes a name with or without its prefixes, however its words are joined. */
  private static String property(String written) {
    String letters = lettersOf(written).replaceFirst("^(spark)?nuvecdistributed", "");
    return SETTABLE.stream()
        .filter(name -> lettersOf(name).equals(letters))
        .findFirst()
        .map(name -> PREFIX + name)
        .orElseThrow(
            () ->
                new DistributedConfigurationException(
                    "%s is no setting of a group on Spark, where the partitions give the ranks and each stage has a fresh key. Use one of %s."
                        .formatted(written, SETTABLE)));
  }

  private static String lettersOf(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[^a-z]", "");
  }
}
