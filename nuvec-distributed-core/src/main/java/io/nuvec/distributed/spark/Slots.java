package io.nuvec.distributed.spark;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.GroupUnavailableException;
import java.time.Duration;
import java.util.Objects;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks that all tasks of a stage can run at once. Spark's own check takes ten minutes to fail.
 */
final class Slots {
  private static final Logger log = LoggerFactory.getLogger(Slots.class);
  private static final long POLL_MILLIS = 100;
  private static final String DYNAMIC_ALLOCATION = "spark.dynamicAllocation.enabled";

  private Slots() {}

  /** Waits for executors that are still starting. Slots that other jobs are using count too. */
  static void await(RDD<?> rdd, Duration limit) {
    SparkContext spark = rdd.context();
    // In local mode Spark ignores the setting.
    if (!spark.isLocal() && spark.getConf().getBoolean(DYNAMIC_ALLOCATION, false)) {
      throw new DistributedConfigurationException(
          ("%s is true, and Spark then refuses a barrier stage, which a group needs. Set it to"
                  + " false, and give the application a fixed number of executors.")
              .formatted(DYNAMIC_ALLOCATION));
    }
    ResourceProfile profile =
        Objects.requireNonNullElse(
            rdd.getResourceProfile(), spark.resourceProfileManager().defaultResourceProfile());
    int needed = rdd.getNumPartitions();
    long start = System.nanoTime();
    for (boolean first = true; ; first = false) {
      int slots = spark.maxNumConcurrentTasks(profile);
      if (slots >= needed) {
        return;
      }
      String shortage =
          "the input has %d partitions, whose tasks must all run at once, but Spark has slots for %d"
              .formatted(needed, slots);
      if (spark.isLocal()) {
        throw new GroupUnavailableException(
            "%s. Call repartition(%d) on it, or use the master local[%d]."
                .formatted(shortage, slots, needed));
      }
      if (System.nanoTime() - start > limit.toNanos()) {
        throw new GroupUnavailableException(
            shortage
                + ". Repartition it, or add executors or cores. If executors are still starting,"
                + " raise spark.nuvec.distributed.form-timeout.");
      }
      if (first) {
        log.warn("Waiting up to {} s for more executors: {}", limit.toSeconds(), shortage);
      }
      pause();
    }
  }

  private static void pause() {
    try {
      Thread.sleep(POLL_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new GroupClosedException("interrupted while waiting for Spark's executors", e);
    }
  }
}
