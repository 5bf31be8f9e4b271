package io.nuvec.distributed.spark;

import io.nuvec.distributed.Group;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/** Iterations that each sum something over all rows, and then update a model from the sums. */
interface Algorithm extends Serializable {
  /** A sparse row, with a label of 0 or 1. */
  @SuppressWarnings("ArrayRecordComponent") // Rows are never compared.
  record Row(int[] indices, double[] values, int label) implements Serializable {
    static List<Row> random(int count, int features, int entries) {
      Random random = new Random(1);
      return Stream.generate(
              () -> {
                int[] indices = random.ints(0, features).distinct().limit(entries).toArray();
                double[] values = random.doubles(entries, -1, 1).toArray();
                return new Row(indices, values, Arrays.stream(values).sum() > 0 ? 1 : 0);
              })
          .limit(count)
          .toList();
    }
  }

  static List<Row> listOf(Iterator<Row> input) {
    List<Row> rows = new ArrayList<>();
    input.forEachRemaining(rows::add);
    return rows;
  }

  double[] initialModel();

  double[] newSums();

  void add(Row row, double[] model, double[] sums);

  void update(double[] model, double[] sums);

  default double[] inGroup(Group group, List<Row> rows, int iterations, IntConsumer after) {
    double[] model = initialModel();
    double[] sums = newSums();
    for (int i = 0; i < iterations; i++) {
      Arrays.fill(sums, 0);
      rows.forEach(row -> add(row, model, sums));
      group.allSum(sums);
      update(model, sums);
      after.accept(i);
    }
    return model;
  }

  /** The model is broadcast, and the sums start as null so that no zeros are sent to the tasks. */
  default double[] withTreeAggregate(JavaRDD<Row> rows, int iterations, IntConsumer after) {
    double[] model = initialModel();
    for (int i = 0; i < iterations; i++) {
      Broadcast<double[]> shared =
          JavaSparkContext.fromSparkContext(rows.context()).broadcast(model);
      double[] total =
          rows.treeAggregate(
              null,
              (double[] before, Row row) -> {
                double[] sums = before == null ? newSums() : before;
                add(row, shared.value(), sums);
                return sums;
              },
              Algorithm::plus);
      shared.destroy(false);
      update(model, total);
      after.accept(i);
    }
    return model;
  }

  private static double[] plus(double[] left, double[] right) {
    if (left == null || right == null) {
      return left == null ? right : left;
    }
    for (int i = 0; i < left.length; i++) {
      left[i] += right[i];
    }
    return left;
  }

  /** Gradient descent. The last sum counts the rows. */
  record LogisticRegression(int features) implements Algorithm {
    @Override
    public double[] initialModel() {
      return new double[features];
    }

    @Override
    public double[] newSums() {
      return new double[features + 1];
    }

    @Override
    public void add(Row row, double[] model, double[] sums) {
      double margin = 0;
      for (int i = 0; i < row.indices.length; i++) {
        margin += model[row.indices[i]] * row.values[i];
      }
      double error = 1 / (1 + Math.exp(-margin)) - row.label;
      for (int i = 0; i < row.indices.length; i++) {
        sums[row.indices[i]] += error * row.values[i];
      }
      sums[features]++;
    }

    @Override
    public void update(double[] model, double[] sums) {
      double step = 1 / sums[features];
      for (int i = 0; i < features; i++) {
        model[i] -= step * sums[i];
      }
    }
  }

  /** Lloyd's algorithm on the rows' values. The centres' sums are followed by their counts. */
  record KMeans(int centres, int dimensions) implements Algorithm {
    @Override
    public double[] initialModel() {
      return new Random(2).doubles((long) centres * dimensions, -1, 1).toArray();
    }

    @Override
    public double[] newSums() {
      return new double[centres * dimensions + centres];
    }

    @Override
    public void add(Row row, double[] model, double[] sums) {
      double[] distances = new double[centres];
      for (int i = 0; i < model.length; i++) {
        distances[i / dimensions] += Math.pow(model[i] - row.values[i % dimensions], 2);
      }
      int nearest = 0;
      for (int centre = 1; centre < centres; centre++) {
        nearest = distances[centre] < distances[nearest] ? centre : nearest;
      }
      for (int i = 0; i < dimensions; i++) {
        sums[nearest * dimensions + i] += row.values[i];
      }
      sums[model.length + nearest]++;
    }

    @Override
    public void update(double[] model, double[] sums) {
      for (int i = 0; i < model.length; i++) {
        double count = sums[model.length + i / dimensions];
        model[i] = count == 0 ? model[i] : sums[i] / count;
      }
    }
  }
}
