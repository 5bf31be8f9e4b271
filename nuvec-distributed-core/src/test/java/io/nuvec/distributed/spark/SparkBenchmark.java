package io.nuvec.distributed.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.nuvec.distributed.spark.Algorithm.Row;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** For scripts/bench-spark. It is written as a test, since only tests have Spark's jars. */
@Tag("loopback-only")
@Tag("spark")
class SparkBenchmark {
  private static final int ROUNDS = 3;
  private static final int ROWS = 1000;

  /** A model's non-zero weights, and the mean time of an iteration after the first. */
  private record Run(List<Double> weights, double iterationMillis) implements Serializable {
    static Run of(int iterations, Function<IntConsumer, double[]> training) {
      long[] ends = new long[iterations];
      double[] model = training.apply(i -> ends[i] = System.nanoTime());
      return new Run(
          Arrays.stream(model).filter(weight -> weight != 0).boxed().toList(),
          (ends[iterations - 1] - ends[0]) / 1e6 / (iterations - 1));
    }
  }

  private static final class Way {
    private final String name;
    private final Supplier<Run> job;
    private final List<Double> iterationMillis = new ArrayList<>();
    private final List<Double> jobSeconds = new ArrayList<>();

    Way(String name, Supplier<Run> job) {
      this.name = name;
      this.job = job;
    }

    Run measure() {
      long start = System.nanoTime();
      Run run = job.get();
      jobSeconds.add((System.nanoTime() - start) / 1e9);
      iterationMillis.add(run.iterationMillis);
      return run;
    }
  }

  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void compare() throws IOException {
    List<String> table = new ArrayList<>();
    table.add("| Model | Iterations | Way | An iteration, ms | Times as quick | The job, s |");
    table.add("|---|---|---|---|---|---|");
    try (Spark spark = Spark.standalone(new SparkConf().set("spark.executor.memory", "3g"))) {
      spark.context.setLogLevel("WARN");
      spark.awaitSlots(4);
      table.addAll(compare(spark, 1000, 100));
      table.addAll(compare(spark, 10_000_000, 6));
    }
    Files.write(Spark.HOME.resolve("benchmark.md"), table);
  }

  private static List<String> compare(Spark spark, int features, int iterations) {
    JavaRDD<Row> rows = spark.context.parallelize(Row.random(ROWS, features, 10), 2).cache();
    assertThat(rows.count()).isEqualTo(ROWS);
    Algorithm algorithm = new Algorithm.LogisticRegression(features);
    Way tree =
        new Way(
            "`treeAggregate`",
            () ->
                Run.of(iterations, after -> algorithm.withTreeAggregate(rows, iterations, after)));
    Way shared = new Way("Group, shared memory", () -> inGroup(algorithm, rows, iterations, true));
    Way tcp = new Way("Group, encrypted TCP", () -> inGroup(algorithm, rows, iterations, false));
    for (int round = 0; round <= ROUNDS; round++) {
      double[] expected = unboxed(tree.measure().weights);
      assertThat(expected).hasSizeGreaterThan(900);
      for (Way way : List.of(shared, tcp)) {
        assertThat(unboxed(way.measure().weights)).containsExactly(expected, within(1e-12));
      }
    }
    List<String> lines = new ArrayList<>();
    for (Way way : List.of(tree, shared, tcp)) {
      lines.add(
          String.format(
              Locale.ROOT,
              "| %,d | %d | %s | %.2f | %.1f | %.1f |",
              features,
              iterations,
              way.name,
              median(way.iterationMillis),
              median(tree.iterationMillis) / median(way.iterationMillis),
              median(way.jobSeconds)));
    }
    return lines;
  }

  private static Run inGroup(
      Algorithm algorithm, JavaRDD<Row> rows, int iterations, boolean sharedMemory) {
    return SparkGroups.mapPartitions(
            rows,
            Map.of("shared-memory", Boolean.toString(sharedMemory)),
            (group, input) -> {
              List<Row> own = Algorithm.listOf(input);
              Run run =
                  Run.of(iterations, after -> algorithm.inGroup(group, own, iterations, after));
              return List.of(run).iterator();
            })
        .collect()
        .get(0);
  }

  /** Leaves out the first round, which warms the JVMs up. */
  private static double median(List<Double> rounds) {
    return rounds.stream().skip(1).sorted().toList().get(ROUNDS / 2);
  }

  private static double[] unboxed(List<Double> values) {
    return values.stream().mapToDouble(Double::doubleValue).toArray();
  }
}
