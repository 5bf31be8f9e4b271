package io.nuvec.distributed.djl;

import static io.nuvec.distributed.djl.Training.BATCH;
import static io.nuvec.distributed.djl.Training.linear;
import static io.nuvec.distributed.djl.Training.optimizer;
import static io.nuvec.distributed.djl.Training.samplesOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;

import ai.djl.Device;
import ai.djl.metric.Metrics;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.Batch;
import ai.djl.training.dataset.Dataset;
import ai.djl.training.listener.EpochTrainingListener;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import io.nuvec.distributed.support.Trial;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("loopback-only")
class DataParallelListenerIT {
  private static final int EPOCHS = 3;

  @RegisterExtension static final RankProcesses ranks = new RankProcesses();

  @ParameterizedTest(name = "{0} on shards of {1}, validating on {2}")
  @CsvSource({
    "momentum, 13 6, 0 0",
    "adam, 3 14, 6 6",
    "momentum, 9 0 18, 6 6 6",
    "adam, 0 17 5, 6 0 6",
    "adam, 7, 6"
  })
  void endsWhereOneProcessDoes(String optimizer, String shards, String validationShards)
      throws Exception {
    int[] counts = numbers(shards);
    int[] validationCounts = numbers(validationShards);
    List<float[][]> results =
        ranks.call(
            counts.length,
            group -> {
              int rank = group.rank();
              try (Training training = new Training(rank);
                  Trainer trainer = training.trainer(group, optimizer(optimizer))) {
                Dataset validation = training.shard(9, validationCounts[rank]);
                EasyTrain.fit(trainer, EPOCHS, training.shard(rank, counts[rank]), validation);
                return outcome(training, trainer);
              }
            });
    float[][] alone = ranks.call(1, group -> trainAlone(optimizer, counts)).get(0);

    for (int rank = 0; rank < counts.length; rank++) {
      assertThat(results.get(rank)[0])
          .containsExactly(alone[0], within(1e-5f))
          .containsExactly(results.get(0)[0]);
      if (validationCounts[rank] > 0) {
        assertThat(results.get(rank)[1])
            .as("rank %d's validation loss", rank)
            .containsExactly(alone[1], within(1e-5f));
      }
    }
  }

  @Test
  void averagesRunningStatisticsByTheRanksSamples() throws Exception {
    int[] counts = {12, 4, 0};
    List<float[][]> results =
        ranks.call(
            3,
            group -> {
              float[][] aloneAndTogether = new float[2][];
              for (int run = 0; run < 2; run++) {
                // As the first layer, its statistics depend on the data alone.
                try (Training training = new Training(BatchNorm.builder().build(), linear(1));
                    Trainer trainer =
                        run == 0
                            ? training.trainer(optimizer("adam"))
                            : training.trainer(group, optimizer("adam"))) {
                  Dataset shard = training.shard(group.rank(), counts[group.rank()]);
                  EasyTrain.fit(trainer, 1, shard, null);
                  aloneAndTogether[run] =
                      training
                          .array("01BatchNorm_runningMean")
                          .concat(training.array("01BatchNorm_runningVar"))
                          .toFloatArray();
                }
              }
              return aloneAndTogether;
            });

    float[] expected = new float[2 * Training.WIDTH];
    for (int i = 0; i < expected.length; i++) {
      expected[i] = 0.75f * results.get(0)[0][i] + 0.25f * results.get(1)[0][i];
    }
    assertThat(results.get(0)[0]).isNotEqualTo(results.get(1)[0]);
    assertThat(results)
        .allSatisfy(
            result ->
                assertThat(result[1])
                    .containsExactly(expected, within(1e-6f))
                    .containsExactly(results.get(0)[1]));
  }

  /** The others have three batches in each of two epochs, and rank 1 has two. */
  @ParameterizedTest(name = "at its batch {0}")
  @ValueSource(ints = {0, 1, 2, 3})
  void aRankThatThrowsKeepsItsErrorAndStopsTheOthers(int failingBatch) throws Exception {
    ranks.run(
        3,
        group -> {
          IOException unreadable = new IOException("a damaged file");
          int[] batches = {0};
          Throwable thrown =
              catchThrowable(
                  () -> {
                    try (Training training = new Training(0);
                        Trainer trainer = training.trainer(group, optimizer("adam"))) {
                      Dataset shard = training.shard(0, (group.rank() == 1 ? 2 : 3) * BATCH);
                      for (int epoch = 0; epoch < 2; epoch++) {
                        for (Batch batch : trainer.iterateDataset(shard)) {
                          if (group.rank() == 1 && batches[0]++ == failingBatch) {
                            throw unreadable;
                          }
                          EasyTrain.trainBatch(trainer, batch);
                          trainer.step();
                        }
                        trainer.notifyListeners(listener -> listener.onEpoch(trainer));
                      }
                    }
                  });
          if (group.rank() == 1) {
            assertThat(thrown).isSameAs(unreadable).hasNoSuppressedExceptions();
          } else {
            Trial.assertBlames(thrown, 1, "closed its trainer while other ranks were still");
          }
        });
  }

  @Test
  void oneRankMayTestTheFinishedModelAlone() throws Exception {
    ranks.run(
        2,
        group -> {
          try (Training training = new Training(0);
              Trainer trainer = training.trainer(group, optimizer("adam"))) {
            EasyTrain.fit(trainer, 1, training.shard(group.rank(), 8), null);
            if (group.rank() == 0) {
              EasyTrain.evaluateDataset(trainer, training.shard(9, 10));
            }
          }
          int[] alive = {1};
          group.allSum(alive);
          assertThat(alive).containsExactly(2);
        });
  }

  @ParameterizedTest(name = "before epoch {0}")
  @ValueSource(ints = {0, 1})
  void evaluatingAloneWhileTheOthersTrainIsAnError(int evaluatedEpoch) throws Exception {
    ranks.run(
        2,
        group -> {
          Throwable thrown =
              catchThrowable(
                  () -> {
                    try (Training training = new Training(0);
                        Trainer trainer = training.trainer(group, optimizer("adam"))) {
                      for (int epoch = 0; epoch < 2; epoch++) {
                        if (group.rank() == 0 && epoch == evaluatedEpoch) {
                          EasyTrain.evaluateDataset(trainer, training.shard(9, 10));
                        }
                        EasyTrain.fit(trainer, 1, training.shard(group.rank(), 8), null);
                      }
                    }
                  });
          assertThat(thrown).hasMessageContaining("evaluate on every rank or on none");
        });
  }

  @Test
  void aForgottenBroadcastIsAnErrorBeforeTheFirstStep() throws Exception {
    ranks.run(
        2,
        group -> {
          try (Training training = new Training(group.rank());
              Trainer trainer =
                  training.trainer(optimizer("adam"), new DataParallelListener(group))) {
            float[] before = training.values();
            assertThatIllegalStateException()
                .isThrownBy(() -> EasyTrain.fit(trainer, 1, training.shard(0, 8), null))
                .withMessageContainingAll("01Linear_weight", "rank 1", "broadcastParameters");
            assertThat(training.values()).containsExactly(before);
          }
        });
  }

  /** As when a survivor of an elastic group keeps its optimizer, and a newcomer has a new one. */
  @ParameterizedTest(name = "with {0} batches")
  @ValueSource(ints = {1, 5})
  void anOptimizerWithOtherStateIsAnErrorAfterOneStep(int batches) throws Exception {
    ranks.run(
        2,
        group -> {
          try (Training training = new Training(0)) {
            Optimizer optimizer = optimizer("momentum");
            Dataset shard = training.shard(0, batches * BATCH);
            if (group.rank() == 0) {
              try (Trainer earlier = training.trainer(optimizer)) {
                EasyTrain.fit(earlier, 1, shard, null);
              }
            }
            try (Trainer trainer = training.trainer(group, optimizer)) {
              trainer.setMetrics(new Metrics());
              assertThatIllegalStateException()
                  .isThrownBy(() -> EasyTrain.fit(trainer, 1, shard, null))
                  .withMessageContainingAll("01Linear_weight", "a new optimizer");
              assertThat(trainer.getMetrics().getMetric("step")).hasSize(1);
            }
          }
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"before all other listeners", "2 devices", "served another trainer"})
  void aWrongSetUpOnOneRankIsToldToAll(String fault) throws Exception {
    ranks.run(
        2,
        group -> {
          try (Training training = new Training(0)) {
            if (group.rank() == 0) {
              Trial.assertBlames(catchThrowable(group::barrier), 1, fault);
              return;
            }
            DefaultTrainingConfig config = new DefaultTrainingConfig(Loss.l2Loss());
            if (fault.contains("listeners")) {
              config.addTrainingListeners(new EpochTrainingListener());
            }
            config.addTrainingListeners(new DataParallelListener(group));
            if (fault.contains("devices")) {
              config.optDevices(new Device[] {Device.cpu(), Device.of("cpu2", 1)});
            } else if (fault.contains("served")) {
              training.model.newTrainer(config);
            }
            assertThatIllegalStateException()
                .isThrownBy(() -> training.model.newTrainer(config))
                .withMessageContaining(fault);
          }
        });
  }

  /** One process without the listener, whose batch in each step is all ranks' batches together. */
  private static float[][] trainAlone(String optimizer, int[] counts) throws Exception {
    try (Training training = new Training(0);
        Trainer trainer = training.trainer(optimizer(optimizer))) {
      float[] before = training.values();
      List<Dataset> steps = new ArrayList<>();
      for (int first = 0; first < Arrays.stream(counts).max().orElseThrow(); first += BATCH) {
        int skipped = first;
        int[] samples =
            IntStream.range(0, counts.length)
                .flatMap(r -> Arrays.stream(samplesOf(r, counts[r])).skip(skipped).limit(BATCH))
                .toArray();
        steps.add(training.dataset(samples, samples.length));
      }
      for (int epoch = 0; epoch < EPOCHS; epoch++) {
        for (Dataset step : steps) {
          EasyTrain.fit(trainer, 1, step, training.shard(9, 6));
        }
      }
      assertThat(training.values()).isNotEqualTo(before).doesNotContain(Float.NaN);
      return outcome(training, trainer);
    }
  }

  private static float[][] outcome(Training training, Trainer trainer) {
    return new float[][] {training.values(), {trainer.getTrainingResult().getValidateLoss()}};
  }

  private static int[] numbers(String text) {
    return Arrays.stream(text.split(" ", -1)).mapToInt(Integer::parseInt).toArray();
  }
}
