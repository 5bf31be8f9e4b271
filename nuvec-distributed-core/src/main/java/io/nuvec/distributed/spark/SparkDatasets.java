package io.nuvec.distributed.spark;

import io.nuvec.distributed.Group;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.FlatMapFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoder;
import org.apache.spark.sql.functions;

/**
 * {@link SparkGroups} for a {@code Dataset}. It is a class of its own so that programs on RDDs need
 * no Spark SQL.
 */
public final class SparkDatasets {
  private SparkDatasets() {}

  /**
   * As {@link SparkGroups#mapPartitions(JavaRDD, FlatMapFunction2)}, with results that pass through
   * a shuffle. So any action works on them, also {@code show} and {@code first}, and Spark runs the
   * stage again if an executor dies. Each rank's results stay together and in order, but the ranks
   * come in any order.
   *
   * @param function is given the group and the partition's rows, and returns the results
   * @param encoder of the results, such as {@code Encoders.DOUBLE()}
   */
  public static <T, R> Dataset<R> mapPartitions(
      Dataset<T> dataset, FlatMapFunction2<Group, Iterator<T>, R> function, Encoder<R> encoder) {
    return mapPartitions(dataset, Map.of(), function, encoder);
  }

  /**
   * As {@link #mapPartitions(Dataset, FlatMapFunction2, Encoder)}, with settings for this stage
   * alone.
   */
  public static <T, R> Dataset<R> mapPartitions(
      Dataset<T> dataset,
      Map<String, String> settings,
      FlatMapFunction2<Group, Iterator<T>, R> function,
      Encoder<R> encoder) {
    Objects.requireNonNull(dataset, "dataset");
    Objects.requireNonNull(encoder, "encoder");
    JavaRDD<R> results = SparkGroups.mapPartitions(dataset.javaRDD(), settings, function);
    return dataset
        .sparkSession()
        .createDataset(results.rdd(), encoder)
        .repartition(Math.max(1, results.getNumPartitions()), functions.spark_partition_id());
  }
}
