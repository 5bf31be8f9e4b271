package io.nuvec.distributed.state;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.registry.Distributed;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;

/**
 * A model in whole numbers, whose bits after a step depend on every earlier step and sample, but
 * not on who computed them.
 */
final class Model {
  static final int SAMPLES = 103;
  static final int BATCH = 10;

  final long[] weights;
  final Notes notes = new Notes();
  final List<Long> computed = new CopyOnWriteArrayList<>();
  final ReplicatedState state;

  /** Runs at the start of each compute. */
  volatile Hook beforeStep = step -> {};

  Model() {
    this(1000, builder -> builder);
  }

  Model(Path folder, long everySteps) {
    this(1000, builder -> builder.checkpoint(folder, everySteps));
  }

  Model(int count, UnaryOperator<ReplicatedState.Builder> more) {
    weights = new long[count];
    ReplicatedState.Builder builder =
        ReplicatedState.builder().add("weights", TypedBuffer.of(weights)).add("words", notes);
    state = more.apply(builder.seed(7)).build();
  }

  /** One that has taken so many steps alone, as the first of a history. */
  static Model at(long steps) {
    return new Model().runAlone(steps);
  }

  Model runAlone(long steps) {
    try (Group group = Distributed.single()) {
      return run(group, steps);
    }
  }

  Model run(Group group, long steps) {
    state.run(group, steps, this::compute);
    return this;
  }

  Runnable compute(Step step) throws Exception {
    beforeStep.run(step);
    computed.add(step.number());
    return gradient(step);
  }

  Runnable gradient(Step step) {
    long[] sums = new long[8];
    for (int sample : step.share(SAMPLES, BATCH)) {
      sums[sample % sums.length] += (sample + 1) * (notes.value | 1) + weights[sample];
    }
    step.group().allSum(sums);
    return () -> {
      for (int i = 0; i < sums.length; i++) {
        weights[Math.floorMod(notes.value + i * 7919L, weights.length)] += sums[i];
        notes.value = notes.value * 31 + sums[i];
      }
    };
  }

  /** Stands for all the state. */
  long bits() {
    long bits = notes.value;
    for (long weight : weights) {
      bits = bits * 0x9e3779b97f4a7c15L + weight;
    }
    return bits;
  }

  interface Hook {
    void run(Step step) throws Exception;
  }

  /** A part whose length changes with its value. It closes its streams, as many would. */
  static final class Notes implements StatePart {
    long value;
    volatile int padding;
    int loads;
    volatile Runnable onSave = () -> {};
    volatile Runnable onLoad = () -> {};

    @Override
    public void save(OutputStream out) throws IOException {
      try (DataOutputStream data = new DataOutputStream(out)) {
        onSave.run();
        data.writeLong(value);
        data.write(new byte[padding + (int) (value & 63)]);
      }
    }

    @Override
    public void load(InputStream in) throws IOException {
      loads++;
      try (DataInputStream data = new DataInputStream(in)) {
        value = data.readLong();
        onLoad.run();
        padding = data.readAllBytes().length - (int) (value & 63);
      }
    }
  }
}
