package io.nuvec.distributed.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import ai.djl.engine.Engine;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.AbstractBlock;
import ai.djl.nn.Activation;
import ai.djl.nn.Block;
import ai.djl.nn.Blocks;
import ai.djl.nn.Parameter;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.training.ParameterStore;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import ai.djl.util.PairList;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.registry.Distributed;
import io.nuvec.distributed.state.ReplicatedState;
import io.nuvec.distributed.support.Prerequisites;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@link ReplicatedTraining} in an elastic group of real processes, which come and go. */
@Tag("loopback-only")
@Timeout(value = 6, unit = TimeUnit.MINUTES)
class DisturbedTrainingIT {
  @RegisterExtension static final RankProcesses ranks = new RankProcesses();

  private static final int SAMPLES = 70;
  private static final int BATCH = 7;

  enum Recipe {
    ADAM_WITH_COSINE,
    MOMENTUM,
    BATCH_NORM
  }

  @ParameterizedTest
  @EnumSource
  void endsAsIfNobodyHadBeenKilled(Recipe recipe, @TempDir Path directory) throws Exception {
    if (recipe != Recipe.ADAM_WITH_COSINE) {
      Prerequisites.requireFullRun();
    }
    boolean full = Prerequisites.isFullRun();
    int[] members = IntStream.range(0, full ? 3 : 2).toArray();
    int kills = full ? 8 : 1;
    int epochs = full ? 40 : 15;
    String folder = directory.toString();
    Random random = new Random();

    join(recipe, epochs, folder, 0, members);
    for (int round = 1; round <= kills + 1; round++) {
      int[] victims = round == kills / 2 + 2 ? members : new int[] {(round - 1) % members.length};
      Pace.allow(directory, round, 12);
      for (int batch = 0; batch < 7; batch++) {
        ranks.awaitLine(victims[0], "batch in round " + round + ".");
      }
      Thread.sleep(random.nextInt(20));
      ranks.kill(victims);
      ranks.restart(victims);
      join(recipe, epochs, folder, round, victims);
    }
    Pace.allow(directory, kills + 2, Integer.MAX_VALUE);

    float[] result = ranks.result(0);
    for (int member = 1; member < members.length; member++) {
      assertThat(ranks.<float[]>result(member)).containsExactly(result);
    }
    for (int sample = 0; sample < SAMPLES; sample++) {
      assertThat(result[sample]).as("uses of sample %d", sample).isCloseTo(epochs, within(0.01f));
    }
    assertThat(result).doesNotContain(Float.NaN);
    if (recipe == Recipe.BATCH_NORM) {
      System.out.printf("%s: the same bits on %d members%n", recipe, members.length);
      return;
    }
    float[] undisturbed = ranks.call(1, group -> trainAlone(group, recipe, epochs, folder)).get(0);
    double distance = Training.distance(weightsOf(result), weightsOf(undisturbed));
    System.out.printf("%s: %.2e from an undisturbed process%n", recipe, distance);
    assertThat(distance)
        .as("%s", logIn(folder, "members").distancesFrom(logIn(folder, "alone")))
        .isLessThan(1e-5);
  }

  /** One member stays and heals. The other is healed, leaves, and comes back with a new model. */
  @Test
  void residentMemoryIsFlatThroughChanges(@TempDir Path directory) throws Exception {
    int visits = Prerequisites.isFullRun() ? 10 : 3;
    String folder = directory.toString();
    ranks.start(0, () -> trainLargeModel(folder, Integer.MAX_VALUE));
    ranks.awaitLine(0, "resident among 1: ");
    List<Integer> stayer = new ArrayList<>();
    List<Integer> visitor = new ArrayList<>();
    for (int visit = 0; visit < visits; visit++) {
      ranks.start(1, () -> trainLargeModel(folder, 2));
      visitor.add(ranks.<Integer>result(1));
      ranks.awaitLine(0, "resident among 2: ");
      stayer.add(Integer.valueOf(ranks.awaitLine(0, "resident among 1: ").split(": ", -1)[1]));
    }
    Files.createFile(directory.resolve("stop"));
    ranks.result(0);

    System.out.printf("resident MiB: stayer %s, visitor %s%n", stayer, visitor);
    // One forgotten copy of the model would be 40 MB a visit, and Adam's state twice that.
    assertThat(stayer.get(visits - 1) - stayer.get(0)).as("%s", stayer).isLessThan(60);
    assertThat(visitor.get(visits - 1) - visitor.get(0)).as("%s", visitor).isLessThan(60);
  }

  /** Returns the resident memory in the last batch. */
  private static int trainLargeModel(String folder, int batches) throws Exception {
    int[] resident = {0};
    int[] seen = {0};
    try (Group group = connect(folder);
        Training training =
            new Training(Training.linear(3200), Training.linear(3200), Training.linear(1));
        Trainer trainer =
            training.trainer(
                Optimizer.adam().build(),
                Training.onBatch(
                    batch -> {
                      resident[0] = residentMebibytes();
                      if (group.health().isUp()) {
                        System.out.println("resident among " + group.size() + ": " + resident[0]);
                      }
                      if (++seen[0] == batches || Files.exists(Path.of(folder, "stop"))) {
                        throw new CancellationException();
                      }
                    }))) {
      ArrayDataset data = training.dataset(Training.samplesOf(0, 4000), 4);
      assertThatThrownBy(
              () ->
                  ReplicatedTraining.fit(
                      group, trainer, 100, data, null, ReplicatedState.builder()))
          .isInstanceOf(CancellationException.class);
    }
    return resident[0];
  }

  private static int residentMebibytes() {
    String status = read(Path.of("/proc/self/status"));
    return Integer.parseInt(status.replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1")) / 1024;
  }

  private static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Replacements start from other weights, by their seed. */
  private static void join(Recipe recipe, int epochs, String folder, int seed, int... members)
      throws Exception {
    for (int member : members) {
      ranks.start(
          member,
          () -> {
            try (Group group = connect(folder)) {
              System.out.println("has connected");
              ReplicatedState.Builder state =
                  ReplicatedState.builder().checkpoint(Path.of(folder, "checkpoints"), 4);
              Pace pace = new Pace(Path.of(folder));
              return train(group, recipe, epochs, seed, state, logIn(folder, "members"), pace);
            }
          });
    }
    for (int member : members) {
      ranks.awaitLine(member, "has connected");
    }
  }

  private static float[] trainAlone(Group group, Recipe recipe, int epochs, String folder)
      throws Exception {
    WeightLog log = logIn(folder, "alone");
    return train(group, recipe, epochs, 0, ReplicatedState.builder(), log, () -> {});
  }

  private static WeightLog logIn(String folder, String name) {
    return new WeightLog(Path.of(folder, name + ".log"));
  }

  private static Group connect(String folder) {
    return Distributed.connect(
        GroupConfig.builder()
            .set("elastic.store", "file:" + Path.of(folder, "store"))
            .set("elastic.join-delay", "0s")
            .set("ring.advertise", "127.0.0.1")
            .set("timeout", "5s")
            .set("form-timeout", "60s")
            .build());
  }

  /** Returns how often each sample was used, and then the other parameters. */
  private static float[] train(
      Group group,
      Recipe recipe,
      int epochs,
      int seed,
      ReplicatedState.Builder state,
      WeightLog log,
      Runnable onBatch)
      throws Exception {
    Engine.getInstance().setRandomSeed(seed);
    Tracker cosine =
        Tracker.cosine()
            .setBaseValue(0.01f)
            .optFinalValue(0.001f)
            .setMaxUpdates(10 * epochs)
            .build();
    Optimizer optimizer =
        recipe == Recipe.MOMENTUM
            ? Optimizer.sgd().setLearningRateTracker(Tracker.fixed(0.01f)).optMomentum(0.9f).build()
            : Optimizer.adam().optLearningRateTracker(cosine).build();
    Block norm = recipe == Recipe.BATCH_NORM ? BatchNorm.builder().build() : Blocks.identityBlock();
    try (Training training =
            new Training(
                new Tally(),
                Training.linear(16),
                norm,
                Activation.tanhBlock(),
                Training.linear(1));
        Trainer trainer =
            training.trainer(
                optimizer,
                Training.onBatch(
                    batch -> {
                      float[] values = training.values();
                      log.add(stepOf(values), weightsOf(values));
                      onBatch.run();
                    }))) {
      NDArray inputs = training.inputs(Training.samplesOf(0, SAMPLES));
      ArrayDataset data =
          new ArrayDataset.Builder()
              .setData(inputs, training.manager.eye(SAMPLES))
              .optLabels(inputs.sum(new int[] {1}, true).sin())
              .setSampling(BATCH, true)
              .build();
      ReplicatedTraining.fit(group, trainer, epochs, data, null, state);
      return training.values();
    }
  }

  /** During a step, whose forward pass has added a batch's worth to the uses. */
  private static long stepOf(float[] values) {
    return Math.round(IntStream.range(0, SAMPLES).mapToDouble(i -> values[i]).sum() / BATCH) - 1;
  }

  private static float[] weightsOf(float[] result) {
    return Arrays.copyOfRange(result, SAMPLES, result.length);
  }

  /**
   * Gives a member so many quick batches a round, and then one a second, so that training outlasts
   * the kills. A member that stood still would keep newcomers out.
   */
  private static final class Pace implements Runnable {
    private final Path file;
    private String round = "";
    private int left;

    Pace(Path folder) {
      file = folder.resolve("pace");
    }

    static void allow(Path folder, int round, int batches) throws IOException {
      Path next = Files.writeString(folder.resolve("next"), round + " " + batches);
      Files.move(next, folder.resolve("pace"), StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void run() {
      int polls = 0;
      do {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        String[] allowed = Files.exists(file) ? read(file).split(" ", -1) : new String[] {round};
        if (!allowed[0].equals(round)) {
          round = allowed[0];
          left = Integer.parseInt(allowed[1]);
        }
      } while (left <= 0 && ++polls < 100);
      left--;
      System.out.println("batch in round " + round + ".");
    }
  }

  /**
   * Counts each sample's uses in a running statistic, so only steps that were applied count. Its
   * second input has a row for each sample, with a one at that sample's number.
   */
  private static final class Tally extends AbstractBlock {
    private final Parameter uses =
        addParameter(
            Parameter.builder()
                .setName("uses")
                .setType(Parameter.Type.RUNNING_MEAN)
                .optShape(new Shape(SAMPLES))
                .optRequiresGrad(false)
                .build());

    @Override
    protected NDList forwardInternal(
        ParameterStore store, NDList inputs, boolean training, PairList<String, Object> options) {
      // The mean over all members' samples then adds one for each.
      uses.getArray().addi(inputs.get(1).mean(new int[] {0}).mul(BATCH));
      return new NDList(inputs.get(0));
    }

    @Override
    public Shape[] getOutputShapes(Shape[] inputs) {
      return inputs;
    }
  }
}
