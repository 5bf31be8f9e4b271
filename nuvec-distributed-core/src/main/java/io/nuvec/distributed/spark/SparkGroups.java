package io.nuvec.distributed.spark;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupUnavailableException;
import java.io.Serializable;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.FlatMapFunction2;
import scala.Function1;

/**
 * Runs the tasks of a Spark stage as a group.
 *
 * <pre>{@code
 * JavaRDD<Long> totals =
 *     SparkGroups.mapPartitions(numbers, (group, rows) -> {
 *       long[] sum = {0};
 *       rows.forEachRemaining(row -> sum[0] += row);
 *       group.allSum(sum);
 *       return List.of(sum[0]).iterator();
 *     });
 * }</pre>
 */
public final class SparkGroups {
  private SparkGroups() {}

  /**
   * As Spark's {@code mapPartitions}, in a barrier stage whose tasks are a group with a fresh key.
   * A task's rank is its partition, and an empty partition takes part too.
   *
   * <p>The group lives until the task's results are drained, or the task ends. If the task throws,
   * the group is aborted with that cause. If Spark cancels it, the group is aborted, and a task
   * that is still running a second later is interrupted.
   *
   * <p>Settings come from {@code spark.nuvec.distributed.*} in Spark's configuration, and never
   * from an executor's environment. On a cluster, this method waits up to {@code form-timeout} for
   * executors that are still starting.
   *
   * @param function is given the group and the partition's rows, and returns the results
   * @throws DistributedConfigurationException if a setting is wrong, or dynamic allocation is on
   * @throws GroupUnavailableException if Spark has fewer slots than there are partitions
   */
  public static <T, R> JavaRDD<R> mapPartitions(
      JavaRDD<T> rdd, FlatMapFunction2<Group, Iterator<T>, R> function) {
    return mapPartitions(rdd, Map.of(), function);
  }

  /**
   * As {@link #mapPartitions(JavaRDD, FlatMapFunction2)}, with settings for this stage alone.
   *
   * @param settings such as {@code Map.of("call-timeout", "1h")}. They override Spark's
   *     configuration.
   */
  public static <T, R> JavaRDD<R> mapPartitions(
      JavaRDD<T> rdd,
      Map<String, String> settings,
      FlatMapFunction2<Group, Iterator<T>, R> function) {
    Objects.requireNonNull(rdd, "rdd");
    Objects.requireNonNull(settings, "settings");
    Objects.requireNonNull(function, "function");
    StageSettings stage = new StageSettings(rdd.context().getConf(), settings);
    Slots.await(rdd.rdd(), stage.check(rdd.getNumPartitions()).formTimeout());
    return inBarrierStage(rdd)
        .mapPartitions(rows -> new GroupTask(BarrierTaskContext.get(), stage).run(function, rows));
  }

  /**
   * What follows is in the same stage. So no Scala collection, which differs by version, is used.
   */
  private static <T> JavaRDD<T> inBarrierStage(JavaRDD<T> rdd) {
    var unchanged =
        (Function1<scala.collection.Iterator<T>, scala.collection.Iterator<T>> & Serializable)
            rows -> rows;
    return rdd.rdd().barrier().mapPartitions(unchanged, true, rdd.classTag()).toJavaRDD();
  }
}
