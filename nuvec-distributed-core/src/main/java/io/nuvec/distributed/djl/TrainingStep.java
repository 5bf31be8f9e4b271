package io.nuvec.distributed.djl;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDScope;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.Batch;
import ai.djl.training.listener.TrainingListener.BatchData;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.djl.ModelLayout.Entry;
import io.nuvec.distributed.state.Step;
import io.nuvec.distributed.state.StepFunction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One batch: both passes on this member's share, the mean over all members, and the update. */
final class TrainingStep implements StepFunction {
  private final Trainer trainer;
  private final Batches batches;
  private final OptimizerState optimizer;
  private final List<NDArray> trained;
  private final List<NDArray> statistics;

  TrainingStep(Trainer trainer, List<Entry> entries, Batches batches, OptimizerState optimizer) {
    this.trainer = trainer;
    this.batches = batches;
    this.optimizer = optimizer;
    trained = entries.stream().map(Entry::array).filter(NDArray::hasGradient).toList();
    statistics = entries.stream().filter(Entry::statistic).map(Entry::array).toList();
  }

  @Override
  public Runnable compute(Step step) {
    if (batches.isDropped(step)) {
      return () -> {};
    }
    // BatchNorm cannot normalize a single sample.
    int[] share = batches.share(step, statistics.isEmpty() ? 1 : 2);
    clearGradients();
    List<TypedBuffer> before = copyStatistics();
    List<TypedBuffer> after;
    if (share.length == 0) {
      after = average(step.group(), 0);
    } else {
      try (Batch batch = batches.load(step, share)) {
        BatchData results = forwardAndBackward(batch);
        after = average(step.group(), share.length);
        // Only now, so that listeners do not count a batch whose step has failed.
        trainer.notifyListeners(listener -> listener.onTrainingBatch(trainer, results));
      } finally {
        // The forward pass has changed them, and this step may never be applied.
        setStatistics(before);
      }
    }
    return () -> {
      long start = System.nanoTime();
      setStatistics(after);
      optimizer.update();
      trainer.addMetric("step", start);
    };
  }

  /** A step that failed has left its gradients behind. */
  private void clearGradients() {
    try (NDScope scope = new NDScope()) {
      trained.forEach(HostBytes::clearGradient);
    }
  }

  private BatchData forwardAndBackward(Batch batch) {
    Device device = trainer.getDevices()[0];
    Batch onDevice = batch.split(trainer.getDevices(), /* evenSplit= */ false)[0];
    NDList labels = onDevice.getLabels();
    try (GradientCollector collector = trainer.newGradientCollector()) {
      NDList predictions = trainer.forward(onDevice.getData(), labels);
      long start = System.nanoTime();
      collector.backward(trainer.getLoss().evaluate(labels, predictions));
      trainer.addMetric("backward", start);
      return new BatchData(
          batch, new HashMap<>(Map.of(device, labels)), new HashMap<>(Map.of(device, predictions)));
    }
  }

  /** Averages the gradients in place, and returns the average of the statistics. */
  private List<TypedBuffer> average(Group group, int samples) {
    try (NDScope scope = new NDScope()) {
      List<HostBytes> gradients = trained.stream().map(HostBytes::ofGradient).toList();
      List<TypedBuffer> averaged = copyStatistics();
      List<TypedBuffer> all = new ArrayList<>(averaged);
      gradients.forEach(gradient -> all.add(gradient.asFloats()));
      group.allAverageWeighted(all, samples);
      gradients.forEach(HostBytes::writeBack);
      return averaged;
    }
  }

  private List<TypedBuffer> copyStatistics() {
    return statistics.stream().map(HostBytes::copyOut).toList();
  }

  private void setStatistics(List<TypedBuffer> values) {
    for (int i = 0; i < values.size(); i++) {
      HostBytes.copyIn(statistics.get(i), values.get(i));
    }
  }
}
