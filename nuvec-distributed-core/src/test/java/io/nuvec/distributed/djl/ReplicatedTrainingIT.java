package io.nuvec.distributed.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.engine.Engine;
import ai.djl.metric.Metrics;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.dataset.BatchSampler;
import ai.djl.training.dataset.RandomAccessDataset;
import ai.djl.training.listener.EarlyStoppingListener;
import ai.djl.training.listener.EarlyStoppingListener.EarlyStoppedException;
import ai.djl.training.listener.TrainingListener;
import ai.djl.training.loss.Loss;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.state.ReplicatedState;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("loopback-only")
class ReplicatedTrainingIT {
  @RegisterExtension static final RankProcesses ranks = new RankProcesses();

  @ParameterizedTest
  @ValueSource(strings = {"adam", "momentum"})
  void aloneItHasTheBitsAndMetricsOfEasyTrainOnTheSameBatches(String optimizer) throws Exception {
    ranks.run(
        1,
        group -> {
          List<Integer> order = new ArrayList<>();
          List<Long> progress = new ArrayList<>();
          TrainingListener recorder =
              Training.onBatch(
                  batch -> {
                    batch.getIndices().forEach(index -> order.add(((Long) index).intValue()));
                    progress.add(batch.getProgress());
                    assertThat(batch.getProgressTotal()).isEqualTo(10);
                  });
          try (Training ours = withBatchNorm();
              Trainer trainer = ours.trainer(Training.optimizer(optimizer), recorder);
              Training stock = withBatchNorm();
              Trainer easy = stock.trainer(Training.optimizer(optimizer))) {
            trainer.setMetrics(new Metrics());
            ReplicatedTraining.fit(
                group, trainer, 2, ours.shard(0, 10), ours.shard(1, 5), ReplicatedState.builder());
            for (List<Integer> epoch : List.of(order.subList(0, 10), order.subList(10, 20))) {
              int[] samples = epoch.stream().mapToInt(Integer::intValue).toArray();
              assertThat(samples).containsExactlyInAnyOrder(Training.samplesOf(0, 10));
              EasyTrain.fit(easy, 1, stock.dataset(samples, Training.BATCH), stock.shard(1, 5));
            }

            assertThat(ours.values()).containsExactly(stock.values());
            assertThat(progress).containsExactly(4L, 8L, 10L, 4L, 8L, 10L);
            assertThat(trainer.getTrainingResult().getEpoch()).isEqualTo(2);
            assertThat(trainer.getTrainingResult().getEvaluations())
                .containsKeys("train_loss", "validate_loss")
                .isEqualTo(easy.getTrainingResult().getEvaluations());
            assertThat(trainer.getMetrics().getMetric("step")).hasSize(6);
          }
        });
  }

  /** The last batch has one sample, and the model has shared, frozen and transposed arrays. */
  @Test
  void threeRanksMatchOneOnARandomSplitWithSharesOfOneOrNone() throws Exception {
    RankProcesses.Work<float[]> work =
        group -> {
          try (Training training = new Training(group.rank());
              Trainer trainer = training.trainer(Training.optimizer("momentum"))) {
            Engine.getInstance().setRandomSeed(1);
            fit(group, trainer, 3, training.shard(0, 18).randomSplit(1, 1)[0]);
            return training.values();
          }
        };

    List<float[]> three = ranks.call(3, work);

    assertThat(three).allSatisfy(values -> assertThat(values).containsExactly(three.get(0)));
    assertThat(Training.distance(three.get(0), ranks.call(1, work).get(0))).isLessThan(1e-5);
  }

  @Test
  void withBatchNormNoShareHasOneSampleAndTheShortBatchCanBeDropped() throws Exception {
    ranks.run(
        3,
        group -> {
          int[] uses = new int[11];
          TrainingListener counter =
              Training.onBatch(
                  batch -> batch.getIndices().forEach(index -> uses[((Long) index).intValue()]++));
          try (Training training = withBatchNorm();
              Trainer trainer = training.trainer(Training.optimizer("adam"), counter)) {
            fit(
                group,
                trainer,
                1,
                training.data(Training.samplesOf(0, 11)).setSampling(5, true, true).build());
          }
          group.allSum(TypedBuffer.of(uses));
          assertThat(uses).containsExactlyInAnyOrder(0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1);
        });
  }

  @Test
  void aStepThatFailsLeavesTheStatisticsAsTheyWere() throws Exception {
    ranks.run(
        1,
        group -> {
          TrainingListener failing =
              Training.onBatch(
                  batch -> {
                    throw new CancellationException();
                  });
          try (Training training = withBatchNorm();
              Trainer trainer = training.trainer(Training.optimizer("adam"), failing)) {
            float[] before = training.values();
            assertThatThrownBy(() -> fit(group, trainer, 1, training.shard(0, 8)))
                .isInstanceOf(CancellationException.class);
            assertThat(training.values()).containsExactly(before);
          }
        });
  }

  @Test
  void allStopWhenOneListenerSaysSoAndStayStopped(@TempDir Path directory) throws Exception {
    String folder = directory.toString();
    List<float[]> results = new ArrayList<>(ranks.call(2, group -> stopEarly(group, folder)));
    results.addAll(ranks.call(1, group -> stopEarly(group, folder)));

    assertThat(results).allSatisfy(values -> assertThat(values).containsExactly(results.get(0)));
  }

  private static float[] stopEarly(Group group, String folder) {
    TrainingListener stopper =
        EarlyStoppingListener.builder()
            .optMinEpochs(group.rank() == 1 ? 2 : 99)
            .optMaxMillis(0)
            .build();
    try (Training training = new Training(group.size());
        Trainer trainer =
            training.model.newTrainer(
                new DefaultTrainingConfig(Loss.l2Loss())
                    .addTrainingListeners(TrainingListener.Defaults.basic())
                    .addTrainingListeners(stopper))) {
      trainer.initialize(new Shape(1, Training.WIDTH));
      assertThatExceptionOfType(EarlyStoppedException.class)
          .isThrownBy(
              () ->
                  ReplicatedTraining.fit(
                      group, trainer, 9, training.shard(0, 10), null, Path.of(folder)))
          .matches(stop -> stop.getStopEpoch() == 2);
      return training.values();
    }
  }

  @Test
  void resumesFromItsOwnCheckpointAndRefusesAnothers(@TempDir Path directory) throws Exception {
    String folder = directory.toString();
    String other = directory.resolve("other").toString();
    ranks.call(1, group -> resume(group, folder, 1, "adam", 10, 2));
    float[] whole = ranks.call(1, group -> resume(group, other, 3, "adam", 10, 2)).get(0);

    assertThat(ranks.call(1, group -> resume(group, folder, 3, "adam", 10, 2)).get(0))
        .containsExactly(whole);
    assertThat(ranks.call(1, group -> resume(group, folder, 3, "adam", 10, 2)).get(0))
        .containsExactly(whole);
    assertRefused(folder, "momentum", 10, 2, "optimizer (");
    assertRefused(folder, "adam", 11, 2, "samples in batches of 4");
    assertRefused(folder, "adam", 10, 5, "01Linear_");
  }

  private static void assertRefused(
      String folder, String optimizer, int samples, int units, String cause) throws Exception {
    ranks.run(
        1,
        group ->
            assertThatIllegalStateException()
                .isThrownBy(() -> resume(group, folder, 4, optimizer, samples, units))
                .withMessageContaining(cause));
  }

  private static float[] resume(
      Group group, String folder, int epochs, String optimizer, int samples, int units)
      throws Exception {
    Engine.getInstance().setRandomSeed(0);
    try (Training training = new Training(Training.linear(units), Training.linear(1));
        Trainer trainer = training.trainer(Training.optimizer(optimizer))) {
      ReplicatedTraining.fit(
          group, trainer, epochs, training.shard(0, samples), null, Path.of(folder));
      return training.values();
    }
  }

  @Test
  void refusesWhatItWouldTrainWrongly() throws Exception {
    ranks.run(
        1,
        group -> {
          try (Training training = new Training(0);
              Trainer trainer = training.trainer(Training.optimizer("adam"));
              Trainer parallel = training.trainer(group, Training.optimizer("adam"))) {
            ArrayDataset weighted =
                training
                    .data(Training.samplesOf(0, 4))
                    .setSampling(new BatchSampler(data -> LongStream.of(0, 0, 1).iterator(), 2))
                    .build();
            assertThatIllegalArgumentException()
                .isThrownBy(() -> fit(group, trainer, 1, weighted))
                .withMessageContaining("would be ignored");
            assertThatIllegalArgumentException()
                .isThrownBy(() -> fit(group, parallel, 1, training.shard(0, 4)))
                .withMessageContaining("DataParallelListener");
            assertThatIllegalArgumentException()
                .isThrownBy(() -> fit(group, trainer, 1, training.shard(0, 4).subDataset(0, 0)))
                .withMessageContaining("has 0 samples");
          }
        });
  }

  private static void fit(Group group, Trainer trainer, int epochs, RandomAccessDataset data)
      throws Exception {
    ReplicatedTraining.fit(group, trainer, epochs, data, null, ReplicatedState.builder());
  }

  private static Training withBatchNorm() {
    Engine.getInstance().setRandomSeed(0);
    return new Training(Training.linear(5), BatchNorm.builder().build(), Training.linear(1));
  }
}
