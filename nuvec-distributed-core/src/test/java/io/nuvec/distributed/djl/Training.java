package io.nuvec.distributed.djl;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDArrays;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.dataset.Batch;
import ai.djl.training.listener.TrainingListener;
import ai.djl.training.listener.TrainingListenerAdapter;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import io.nuvec.distributed.Group;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** A small regression, and a model for it. */
final class Training implements AutoCloseable {
  static final int WIDTH = 3;
  static final int BATCH = 4;

  final Model model = Model.newInstance("test");
  final NDManager manager = model.getNDManager();
  final Block block;

  /** With a shared layer, a frozen one and a transposed weight, whose values depend on the seed. */
  Training(int seed) {
    Block transposed = linear(WIDTH);
    Block frozen = linear(WIDTH);
    Block shared = linear(WIDTH);
    Block last = linear(1);
    Random random = new Random(seed);
    setWeight(transposed, gaussian(random, WIDTH).transpose());
    setWeight(frozen, gaussian(random, WIDTH).transpose());
    setWeight(shared, gaussian(random, WIDTH));
    setWeight(last, gaussian(random, 1));
    frozen.freezeParameters(true);
    block =
        new SequentialBlock()
            .addAll(transposed, shared, Activation.tanhBlock(), frozen, shared, last);
    model.setBlock(block);
  }

  Training(Block... layers) {
    block = new SequentialBlock().addAll(layers);
    model.setBlock(block);
  }

  static Block linear(int units) {
    return Linear.builder().setUnits(units).build();
  }

  /** Each has state, and a learning rate that falls with every step. */
  static Optimizer optimizer(String name) {
    Tracker rate = Tracker.factor().setBaseValue(0.05f).setFactor(0.95f).build();
    return name.equals("adam")
        ? Optimizer.adam().optLearningRateTracker(rate).build()
        : Optimizer.sgd().setLearningRateTracker(rate).optMomentum(0.9f).build();
  }

  /** An initialized trainer with these listeners, and then DJL's usual ones. */
  Trainer trainer(Optimizer optimizer, TrainingListener... listeners) {
    Trainer trainer =
        model.newTrainer(
            new DefaultTrainingConfig(Loss.l2Loss())
                .optOptimizer(optimizer)
                .addTrainingListeners(listeners)
                .addTrainingListeners(TrainingListener.Defaults.basic()));
    trainer.initialize(new Shape(1, WIDTH));
    return trainer;
  }

  /** A trainer that is ready for a data-parallel fit. */
  Trainer trainer(Group group, Optimizer optimizer, TrainingListener... others) {
    TrainingListener[] listeners = new TrainingListener[others.length + 1];
    listeners[0] = new DataParallelListener(group);
    System.arraycopy(others, 0, listeners, 1, others.length);
    Trainer trainer = trainer(optimizer, listeners);
    DjlGroups.broadcastParameters(group, block, 0);
    return trainer;
  }

  /** The numbers of a rank's first samples. */
  static int[] samplesOf(int rank, int count) {
    return IntStream.range(100 * rank, 100 * rank + count).toArray();
  }

  ArrayDataset shard(int rank, int count) {
    return dataset(samplesOf(rank, count), BATCH);
  }

  ArrayDataset dataset(int[] samples, int batchSize) {
    return data(samples).setSampling(batchSize, false).build();
  }

  ArrayDataset.Builder data(int[] samples) {
    NDArray inputs = inputs(samples);
    return new ArrayDataset.Builder()
        .setData(inputs)
        .optLabels(inputs.sum(new int[] {1}, true).sin());
  }

  static TrainingListener onBatch(Consumer<Batch> action) {
    return new TrainingListenerAdapter() {
      @Override
      public void onTrainingBatch(Trainer trainer, BatchData data) {
        action.accept(data.getBatch());
      }
    };
  }

  /** The L2 norm of the difference, relative to that of the expected values. */
  static double distance(float[] found, float[] expected) {
    double difference = 0;
    double norm = 0;
    for (int i = 0; i < expected.length; i++) {
      difference += Math.pow(found[i] - expected[i], 2);
      norm += Math.pow(expected[i], 2);
    }
    return Math.sqrt(difference / norm);
  }

  NDArray inputs(int[] samples) {
    float[] values = new float[samples.length * WIDTH];
    for (int i = 0; i < values.length; i++) {
      values[i] = (float) Math.sin(samples[i / WIDTH] * (1.0 + i % WIDTH));
    }
    return manager.create(values, new Shape(samples.length, WIDTH));
  }

  /** The elements of all parameters. */
  float[] values() {
    NDList flat = new NDList();
    for (Parameter parameter : block.getParameters().values()) {
      flat.add(parameter.getArray().stopGradient().flatten());
    }
    return NDArrays.concat(flat).toFloatArray();
  }

  NDArray array(String name) {
    return block.getParameters().get(name).getArray();
  }

  @Override
  public void close() {
    model.close();
  }

  private static void setWeight(Block layer, NDArray weight) {
    layer.getParameters().get("weight").setArray(weight);
    layer
        .getParameters()
        .get("bias")
        .setArray(weight.getManager().zeros(weight.getShape().slice(0, 1)));
  }

  private NDArray gaussian(Random random, int rows) {
    float[] values = new float[rows * WIDTH];
    for (int i = 0; i < values.length; i++) {
      values[i] = (float) random.nextGaussian() / 2;
    }
    return manager.create(values, new Shape(rows, WIDTH));
  }
}
