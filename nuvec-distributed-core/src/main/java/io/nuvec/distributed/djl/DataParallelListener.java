package io.nuvec.distributed.djl;

import ai.djl.Device;
import ai.djl.ndarray.NDList;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.training.Trainer;
import ai.djl.training.listener.TrainingListener;
import ai.djl.util.Pair;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Makes {@code EasyTrain.fit} data-parallel. Add it before all other listeners, call {@link
 * DjlGroups#broadcastParameters} after {@code trainer.initialize}, and give each rank its own share
 * of the data.
 *
 * <p>Each step uses the mean gradient over all ranks' samples. A rank that has run out of batches
 * still takes the others' steps, so optimizers and learning rates stay the same everywhere. After
 * an epoch's last step, running statistics such as BatchNorm's are averaged. Parameters are {@link
 * DjlGroups#requireSameParameters compared} then, and before steps 1, 2, 4, 8 and so on.
 *
 * <p>Closing the trainer is a collective too: it is how the others learn that a rank has thrown. A
 * listener serves one trainer, and one generation of the group. To train through failures, use
 * {@link ReplicatedTraining}.
 */
public final class DataParallelListener implements TrainingListener {
  /** Where a rank is. Ranks that are further on wait for the others, and take their steps. */
  private enum Phase {
    TRAINING,
    VALIDATING,
    EPOCH_OVER,
    CLOSED
  }

  private final Group group;
  private boolean begun;
  private Phase phase = Phase.EPOCH_OVER;

  /** Whether it began an epoch by validating, and so was taken for a rank that has no batches. */
  private boolean satEpochOut;

  private long steps;
  private long stepsAtLastAverage;
  private long samplesSinceLastAverage;

  /**
   * Trains with the ranks of the group's current generation.
   *
   * @throws io.nuvec.distributed.GroupUnavailableException if the group is not up
   */
  public DataParallelListener(Group group) {
    this.group = Objects.requireNonNull(group, "group").current(Duration.ZERO);
  }

  @Override
  public void onTrainingBegin(Trainer trainer) {
    List<TrainingListener> listeners = new ArrayList<>();
    trainer.notifyListeners(listeners::add);
    if (begun) {
      throw abort(
          "this DataParallelListener has served another trainer. Make a new training"
              + " configuration, with a new listener and a new optimizer.");
    } else if (listeners.lastIndexOf(this) != 0) {
      throw abort(
          "add the DataParallelListener once, and before all other listeners, which would"
              + " otherwise evaluate and save a model that lacks the epoch's last steps");
    } else if (trainer.getDevices().length != 1) {
      throw abort(
          "the trainer has %d devices, but a rank trains on one. Name it with optDevices, and start a rank for each."
              .formatted(trainer.getDevices().length));
    }
    begun = true;
  }

  /** DJL calls this between the backward pass and the step. */
  @Override
  public void onTrainingBatch(Trainer trainer, BatchData batchData) {
    if (satEpochOut) {
      throw abort(
          "this rank evaluated while the others trained an epoch, which therefore lacked its data."
              + " Until training is over, evaluate on every rank or on none.");
    }
    phase = Phase.TRAINING;
    earliestPhase();
    prepareStep(trainer, batchData.getBatch().getSize());
  }

  /** DJL validates before it calls {@link #onEpoch}, so this may be the first sign of the end. */
  @Override
  public void onValidationBatch(Trainer trainer, BatchData batchData) {
    boolean betweenEpochs = phase == Phase.EPOCH_OVER;
    if (phase != Phase.VALIDATING && catchUp(trainer, Phase.VALIDATING)) {
      satEpochOut = betweenEpochs;
      NDList data = batchData.getBatch().split(trainer.getDevices(), false)[0].getData();
      batchData.getPredictions().replaceAll((device, outdated) -> trainer.evaluate(data));
    }
  }

  @Override
  public void onEpoch(Trainer trainer) {
    satEpochOut = false;
    catchUp(trainer, Phase.EPOCH_OVER);
  }

  /** DJL calls this from {@code trainer.close()}, without saying whether training has failed. */
  @Override
  public void onTrainingEnd(Trainer trainer) {
    // The finalizer closes a forgotten trainer at any time, perhaps amid other collectives.
    if (!begun
        || phase == Phase.CLOSED
        || Thread.currentThread().getName().startsWith("Finalizer")) {
      return;
    }
    phase = Phase.CLOSED;
    try {
      Phase earliest;
      do {
        // The others may test the finished model without this rank.
        earliest = earliestPhase();
      } while (earliest == Phase.VALIDATING && steps == stepsAtLastAverage);
      if (earliest != Phase.CLOSED) {
        group.abort(
            new IllegalStateException(
                "it closed its trainer while other ranks were still training. Either it threw an"
                    + " exception, which its own output shows, or it ran fewer epochs."));
      }
    } catch (DistributedException e) {
      // The others know of it too, and throwing would keep the trainer from freeing its memory.
    }
  }

  /** Follows the other ranks until all have got this far. Returns whether the model has changed. */
  private boolean catchUp(Trainer trainer, Phase reached) {
    phase = reached;
    boolean changed = false;
    Phase earliest;
    do {
      earliest = earliestPhase();
      if (earliest == Phase.TRAINING) {
        prepareStep(trainer, 0);
        trainer.step();
      } else if (steps > stepsAtLastAverage) {
        DjlGroups.requireSameParameters(group, blockOf(trainer));
        DjlGroups.averageStatistics(group, blockOf(trainer), (double) samplesSinceLastAverage);
        stepsAtLastAverage = steps;
        samplesSinceLastAverage = 0;
        changed = true;
      }
    } while (earliest != reached);
    return changed;
  }

  @SuppressWarnings("EnumOrdinal") // The phases are declared in the order of time.
  private Phase earliestPhase() {
    int[] ordinal = {phase.ordinal()};
    group.allMin(TypedBuffer.of(ordinal));
    return Phase.values()[ordinal[0]];
  }

  private void prepareStep(Trainer trainer, int samples) {
    steps++;
    samplesSinceLastAverage += samples;
    // A missing broadcast shows before step 1, and an optimizer with other state before step 2.
    if (Long.bitCount(steps) == 1) {
      DjlGroups.requireSameParameters(group, blockOf(trainer));
      requireModelOnDevice(trainer);
    }
    DjlGroups.averageGradients(group, blockOf(trainer), samples);
  }

  /** On any other device the trainer works on copies, whose gradients it does not show. */
  private void requireModelOnDevice(Trainer trainer) {
    Device device = trainer.getDevices()[0];
    for (Pair<String, Parameter> parameter : blockOf(trainer).getParameters()) {
      Device found = parameter.getValue().getArray().getDevice();
      if (!found.equals(device)) {
        throw abort(
            "parameter %s is on %s, but the trainer uses %s. Give Model.newInstance that device."
                .formatted(parameter.getKey(), found, device));
      }
    }
  }

  private IllegalStateException abort(String message) {
    IllegalStateException cause = new IllegalStateException(message);
    group.abort(cause);
    return cause;
  }

  private static Block blockOf(Trainer trainer) {
    return trainer.getModel().getBlock();
  }
}
