package io.nuvec.distributed.djl;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.Dataset;
import ai.djl.training.dataset.RandomAccessDataset;
import ai.djl.training.listener.EarlyStoppingListener.EarlyStoppedException;
import ai.djl.translate.TranslateException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.djl.ModelLayout.Entry;
import io.nuvec.distributed.state.ReplicatedState;
import io.nuvec.distributed.state.StatePart;
import io.nuvec.distributed.state.Step;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * {@code EasyTrain.fit} for a group whose members may die and join. Training ends as if they had
 * not, apart from rounding, dropout and BatchNorm, and all members end with the same bits.
 *
 * <p>The parameters, the running statistics and the optimizer's state are a {@link
 * ReplicatedState}. Each epoch is one of its runs, and validation and {@code onEpoch} come between.
 *
 * <p>A member's listeners get its shares of the batches, once the gradients have been averaged, and
 * no event for an empty share. A batch that is too short to give each member two samples for
 * BatchNorm goes to fewer members. An optimizer of the application's own may have final numbers,
 * final trackers, and maps for {@code withDefaultState} whose arrays are shaped like their
 * parameters. Any other field is refused by name.
 */
public final class ReplicatedTraining {
  private static final long CHECKPOINT_STEPS = 500;
  private static final int NOT_STOPPED = -1;

  private final Trainer trainer;
  private final TrainingStep batchStep;
  private final long stepsPerEpoch;
  private final ReplicatedState state;

  /** Part of the state, so that all members stop together, and none starts again. */
  private final int[] stoppedAfterEpoch = {NOT_STOPPED};

  private @Nullable EarlyStoppedException wishToStop;
  private boolean trainedInThisEpoch;

  private ReplicatedTraining(Trainer trainer, Batches batches, ReplicatedState.Builder builder) {
    this.trainer = trainer;
    List<Entry> entries = ModelLayout.of(trainer.getModel().getBlock());
    requireSuitable(trainer, entries);
    OptimizerState optimizer = new OptimizerState(OptimizerState.optimizerOf(trainer), entries);
    batchStep = new TrainingStep(trainer, entries, batches, optimizer);
    stepsPerEpoch = batches.stepsPerEpoch();
    // Members and checkpoints are compared by their parts' names, so those say all that must match.
    entries.forEach(entry -> builder.add(entry.description(), new ArrayPart(entry.array())));
    state =
        builder
            .add(optimizer.description(), optimizer)
            .add(batches.description(), TypedBuffer.of(stoppedAfterEpoch))
            .build();
  }

  /**
   * Trains until the group has done that many epochs, counting those in the folder's checkpoint.
   * Every member calls it, with the same model, optimizer and data.
   *
   * @param group a group that forms again, such as Spring's bean or that of {@code
   *     Distributed.connect}
   * @param trainer initialized, and on one device
   * @param training the whole dataset. Its batch size counts the samples of all members together.
   * @param validation what each member evaluates after each epoch, or null
   * @param checkpoints a folder, which is written after each epoch and every 500 steps
   * @throws IllegalArgumentException if the optimizer's state cannot be captured, or the dataset
   *     has a sampler of its own
   * @throws IllegalStateException as {@link ReplicatedState#run} does
   * @throws EarlyStoppedException on all members, if a listener threw it on one after an epoch
   */
  public static void fit(
      Group group,
      Trainer trainer,
      int epochs,
      RandomAccessDataset training,
      @Nullable Dataset validation,
      Path checkpoints)
      throws IOException, TranslateException {
    ReplicatedState.Builder state =
        ReplicatedState.builder().checkpoint(checkpoints, CHECKPOINT_STEPS);
    fit(group, trainer, epochs, training, validation, state);
  }

  /**
   * As {@link #fit(Group, Trainer, int, RandomAccessDataset, Dataset, Path)}, with the seed and the
   * checkpoints, if any, of a builder. The builder serves one call.
   */
  public static void fit(
      Group group,
      Trainer trainer,
      int epochs,
      RandomAccessDataset training,
      @Nullable Dataset validation,
      ReplicatedState.Builder state)
      throws IOException, TranslateException {
    Objects.requireNonNull(group, "group");
    if (epochs < 1) {
      throw new IllegalArgumentException("epochs is " + epochs + ". Give 1 or more.");
    }
    try (NDManager manager = trainer.getManager().newSubManager()) {
      new ReplicatedTraining(trainer, new Batches(training, manager), state)
          .run(group, epochs, validation);
    }
  }

  private void run(Group group, int epochs, @Nullable Dataset validation)
      throws IOException, TranslateException {
    while (state.step() < epochs * stepsPerEpoch && !hasStopped()) {
      long end = (state.step() / stepsPerEpoch + 1) * stepsPerEpoch;
      trainedInThisEpoch = false;
      state.run(group, end, this::compute);
      // A member that was healed past the end has a later model than this epoch's.
      if (trainedInThisEpoch && state.step() == end) {
        endEpoch(validation);
      }
    }
    if (hasStopped()) {
      throw wishToStop != null
          ? wishToStop
          : new EarlyStoppedException(stoppedAfterEpoch[0], "another member stopped the training");
    }
  }

  /** After a stop the epoch's steps are empty, but all members must get to its end together. */
  private boolean hasStopped() {
    return stoppedAfterEpoch[0] != NOT_STOPPED && state.step() % stepsPerEpoch == 0;
  }

  private Runnable compute(Step step) {
    if (stoppedAfterEpoch[0] != NOT_STOPPED) {
      return () -> {};
    } else if (step.number() % stepsPerEpoch == 0 && anyWishesToStop(step.group())) {
      return () -> stoppedAfterEpoch[0] = (int) (step.number() / stepsPerEpoch);
    }
    trainedInThisEpoch = true;
    return batchStep.compute(step);
  }

  /** A newcomer's listener has seen fewer epochs, so the members' listeners can disagree. */
  private boolean anyWishesToStop(Group group) {
    int[] wish = {wishToStop == null ? 0 : 1};
    group.allMax(TypedBuffer.of(wish));
    return wish[0] == 1;
  }

  private void endEpoch(@Nullable Dataset validation) throws IOException, TranslateException {
    EasyTrain.evaluateDataset(trainer, validation);
    try {
      trainer.notifyListeners(listener -> listener.onEpoch(trainer));
    } catch (EarlyStoppedException e) {
      wishToStop = e;
    }
  }

  private static void requireSuitable(Trainer trainer, List<Entry> entries) {
    trainer.notifyListeners(
        listener -> {
          if (listener instanceof DataParallelListener) {
            throw new IllegalArgumentException(
                "the trainer has a DataParallelListener, whose work fit does itself. Remove it.");
          }
        });
    List<Device> devices = Arrays.asList(trainer.getDevices());
    for (Entry entry : entries) {
      Device device = entry.array().getDevice();
      if (!devices.equals(List.of(device))) {
        throw new IllegalArgumentException(
            ("parameter %s is on %s, but the trainer uses %s. Give Model.newInstance and optDevices"
                    + " the same one device, and start a member for each.")
                .formatted(entry.name(), device, devices));
      }
    }
  }

  /** Not a buffer, since the engine may move an array's memory, or keep it on a device. */
  private record ArrayPart(NDArray array) implements StatePart {
    @Override
    public void save(OutputStream out) throws IOException {
      HostBytes.save(array, out);
    }

    @Override
    public void load(InputStream in) throws IOException {
      HostBytes.load(array, in);
    }
  }
}
