package io.nuvec.distributed.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.internal.NDArrayEx;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.GradientCollector;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.optimizer.Sgd;
import ai.djl.training.tracker.Tracker;
import io.nuvec.distributed.djl.ModelLayout.Entry;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("loopback-only")
class OptimizerStateIT {
  @RegisterExtension static final RankProcesses ranks = new RankProcesses();

  /** DJL's engine for PyTorch has no kernel for these. */
  private static final List<String> WITHOUT_KERNEL =
      List.of("nag", "rmsprop", "adagrad", "adadelta");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sgd",
        "momentum",
        "adam",
        "adamW",
        "nag",
        "rmsprop",
        "adagrad",
        "adadelta",
        "own"
      })
  void goesOnWithTheSameBitsAfterASaveAndALoad(String name) throws Exception {
    ranks.run(
        1,
        group -> {
          try (Learner whole = new Learner(name, 0);
              Learner fresh = new Learner(name, 0);
              Learner further = new Learner(name, 9);
              Learner forgetful = new Learner(name, 0)) {
            byte[] empty = whole.save();
            whole.learn(4);
            for (Learner other : List.of(fresh, further, forgetful)) {
              other.load(other == forgetful ? empty : whole.save());
              for (int i = 0; i < whole.entries.size(); i++) {
                HostBytes.copyIn(
                    other.entries.get(i).array(), HostBytes.copyOut(whole.entries.get(i).array()));
              }
            }
            List.of(whole, fresh, further, forgetful).forEach(learner -> learner.learn(5));

            float[] expected = whole.training.values();
            assertThat(fresh.training.values()).containsExactly(expected).doesNotContain(Float.NaN);
            assertThat(further.training.values()).containsExactly(expected);
            assertThat(forgetful.training.values()).isNotEqualTo(expected);
            assertThat(fresh.save()).isEqualTo(whole.save());
            further.load(empty);
            assertThat(further.save()).isEqualTo(empty);
          }
        });
  }

  @Test
  void refusesStateThatItCannotCapture() throws Exception {
    ranks.run(
        1,
        group -> {
          assertThatIllegalArgumentException()
              .isThrownBy(() -> new OptimizerState(new Counting(), List.of()))
              .withMessageContainingAll("Counting", "field 'calls'");
          try (Learner used = new Learner("adam", 1);
              Learner other = new Learner("adam", 0)) {
            assertThatIllegalArgumentException()
                .isThrownBy(() -> new OptimizerState(used.optimizer, other.entries))
                .withMessageContaining("not this model's");
            OptimizerState state = new OptimizerState(new Own(true), other.entries);
            assertThatIllegalArgumentException()
                .isThrownBy(state::update)
                .withMessageContaining("is not like a parameter");
          }
        });
  }

  private static Optimizer optimizer(String name) {
    Tracker falling =
        Tracker.multiFactor()
            .setBaseValue(0.05f)
            .setSteps(new int[] {1, 4})
            .optFactor(0.5f)
            .build();
    Tracker rate =
        Tracker.warmUp()
            .optWarmUpSteps(2)
            .optWarmUpBeginValue(0.01f)
            .setMainTracker(falling)
            .build();
    return switch (name) {
      case "sgd" -> Optimizer.sgd().setLearningRateTracker(rate).build();
      case "momentum" -> Optimizer.sgd().setLearningRateTracker(falling).optMomentum(0.9f).build();
      case "adam" -> Optimizer.adam().optLearningRateTracker(rate).optBeginNumUpdate(1).build();
      case "adamW" -> Optimizer.adamW().optLearningRateTracker(rate).build();
      case "nag" -> Optimizer.nag().setLearningRateTracker(rate).setMomentum(0.9f).build();
      case "rmsprop" -> Optimizer.rmsprop().optLearningRateTracker(rate).optCentered(true).build();
      case "adagrad" -> Optimizer.adagrad().optLearningRateTracker(rate).build();
      case "adadelta" -> Optimizer.adadelta().build();
      default -> new Own(false);
    };
  }

  /** A model with its own parameter ids, and an optimizer. */
  private static final class Learner implements AutoCloseable {
    final Training training = new Training(0);
    final List<Entry> entries;
    final Optimizer optimizer;
    final OptimizerState state;
    final boolean hasKernel;

    Learner(String name, int steps) {
      optimizer = optimizer(name);
      training.trainer(optimizer).close();
      entries = ModelLayout.of(training.block);
      state = new OptimizerState(optimizer, entries);
      hasKernel = !WITHOUT_KERNEL.contains(name);
      learn(steps);
    }

    void learn(int steps) {
      List<Entry> trained = entries.stream().filter(entry -> entry.array().hasGradient()).toList();
      for (int step = 0; step < steps; step++) {
        for (Entry entry : trained) {
          NDArray weight = entry.array();
          HostBytes.clearGradient(weight);
          try (GradientCollector collector = training.manager.getEngine().newGradientCollector()) {
            collector.backward(weight.sin().sum());
          }
          if (!hasKernel) {
            optimizer.update(
                entry.parameter().getId(), withKernel(weight), withKernel(weight.getGradient()));
          }
        }
        if (hasKernel) {
          state.update();
        }
      }
    }

    byte[] save() throws IOException {
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      state.save(out);
      return out.toByteArray();
    }

    void load(byte[] saved) throws IOException {
      state.load(new ByteArrayInputStream(saved));
    }

    @Override
    public void close() {
      training.close();
    }
  }

  /** The array, with a stand-in kernel whose result depends on all that the optimizer gives it. */
  private static NDArray withKernel(NDArray array) {
    NDArrayEx kernel =
        proxy(
            NDArrayEx.class,
            (self, method, arguments) -> {
              NDList inputs = (NDList) arguments[0];
              for (int i = 2; i < inputs.size(); i++) {
                inputs.get(i).muli(0.9f).addi(inputs.get(1).mul(i));
                array.stopGradient().subi(inputs.get(i).mul(0.001f * i + (Float) arguments[2]));
              }
              return null;
            });
    return proxy(
        NDArray.class,
        (self, method, arguments) ->
            switch (method.getName()) {
              case "getNDArrayInternal" -> kernel;
              case "toSparse" -> array;
              default -> method.invoke(array, arguments);
            });
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  /** An application's optimizer, which keeps its state as DJL's do. */
  private static final class Own extends Optimizer {
    private final Map<String, Map<Device, NDArray>> sums = new HashMap<>();
    private final boolean scalar;

    Own(boolean scalar) {
      super(Optimizer.sgd());
      this.scalar = scalar;
    }

    @Override
    public void update(String id, NDArray weight, NDArray gradient) {
      Shape shape = scalar ? new Shape() : weight.getShape();
      NDArray sum =
          withDefaultState(sums, id, weight.getDevice(), key -> weight.getManager().zeros(shape));
      weight.stopGradient().subi(sum.addi(gradient.sum()).mul(0.01f / updateCount(id)));
    }
  }

  private static final class Counting extends Sgd {
    private int calls;

    Counting() {
      super(Optimizer.sgd().setLearningRateTracker(Tracker.fixed(0.1f)));
    }

    @Override
    public void update(String id, NDArray weight, NDArray gradient) {
      super.update(id, weight, gradient.div(++calls));
    }
  }
}
