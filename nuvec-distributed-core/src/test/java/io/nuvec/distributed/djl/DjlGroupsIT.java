package io.nuvec.distributed.djl;

import static io.nuvec.distributed.djl.Training.WIDTH;
import static io.nuvec.distributed.djl.Training.linear;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.AbstractBlock;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.training.GradientCollector;
import ai.djl.training.ParameterStore;
import ai.djl.util.PairList;
import io.nuvec.distributed.support.Trial;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("loopback-only")
class DjlGroupsIT {
  @RegisterExtension static final RankProcesses ranks = new RankProcesses();

  @ParameterizedTest
  @ValueSource(strings = {"FLOAT16", "FLOAT32", "FLOAT64"})
  void takesArraysOfAnyLayoutAlsoWhereARankHasNoGradient(String typeName) throws Exception {
    ranks.run(
        3,
        group -> {
          try (NDManager manager = NDManager.newBaseManager()) {
            DataType type = DataType.valueOf(typeName);
            List<NDArray> arrays = arraysOf(manager, type, group.rank());
            NDArray counter = manager.create(new long[] {group.rank()});
            Bag block = new Bag().frozen(counter);
            arrays.forEach(block::trained);
            block.trained(arrays.get(0));

            DjlGroups.broadcastParameters(group, block, 2);
            assertThat(counter.toLongArray()).containsExactly(2);
            List<NDArray> expected = arraysOf(manager, type, 2);
            for (int i = 0; i < arrays.size(); i++) {
              assertThat(floats(arrays.get(i))).containsExactly(floats(expected.get(i)));
            }

            // Rank 0's pass reaches no parameter, and rank r's gradient is 4 r times the values.
            if (group.rank() > 0) {
              try (GradientCollector collector = manager.getEngine().newGradientCollector()) {
                arrays.forEach(a -> collector.backward(a.square().sum().mul(2 * group.rank())));
              }
            }
            int weight = group.rank() == 2 ? 2 : 1;
            assertThat(DjlGroups.averageGradients(group, block, weight)).isEqualTo(4);
            for (NDArray array : arrays) {
              assertThat(floats(array.getGradient())).containsExactly(floats(array.mul(5)));
            }

            int held = manager.getManagedArrays().size();
            DjlGroups.averageGradients(group, block, weight);
            DjlGroups.broadcastParameters(group, block, 0);
            DjlGroups.requireSameParameters(group, block);
            assertThat(manager.getManagedArrays().size()).as("arrays left behind").isEqualTo(held);
            for (NDArray array : arrays) {
              assertThat(floats(array.getGradient())).containsExactly(floats(array.zerosLike()));
            }
          }
        });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          shape  | rank 0 has 02Linear_weight (float32 (3, 3)), but rank 2 has 02Linear_weight (float32 (5, 3))
          type   | rank 2 has 01Linear_weight (float64 (3, 3))
          frozen | rank 2 has 02Linear_weight (float32 (3, 3), frozen)
          tied   | rank 2 has 02Linear_weight (tied to 01Linear_weight)
          longer | rank 0 has none, but rank 2 has 03Linear_weight
          blank  | rank 2 has 01Linear_weight (not initialized)
          """)
  void modelsThatDifferAreAnErrorOnEveryRank(String difference, String message) throws Exception {
    ranks.run(
        3,
        group -> {
          String own = group.rank() == 2 ? difference : "";
          Block first = linear(WIDTH);
          Block second = own.equals("tied") ? first : linear(own.equals("shape") ? 5 : WIDTH);
          second.freezeParameters(own.equals("frozen"));
          try (Training training =
              own.equals("longer")
                  ? new Training(first, second, linear(1))
                  : new Training(first, second)) {
            Block block = training.block;
            if (!own.equals("blank")) {
              DataType type = own.equals("type") ? DataType.FLOAT64 : DataType.FLOAT32;
              block.initialize(training.manager, type, new Shape(1, WIDTH));
            }
            assertThatIllegalStateException()
                .isThrownBy(() -> DjlGroups.broadcastParameters(group, block, 0))
                .withMessageContaining(message);
            assertThatIllegalStateException()
                .isThrownBy(() -> DjlGroups.averageGradients(group, block, 1))
                .withMessageContaining(message);
            group.barrier();
          }
        });
  }

  @Test
  void badArgumentsLeaveTheGroupUsable() throws Exception {
    ranks.run(
        2,
        group -> {
          Block block = linear(1);
          if (group.rank() == 0) {
            assertThatIllegalArgumentException()
                .isThrownBy(() -> DjlGroups.broadcastParameters(group, block, 2))
                .withMessageContaining("root is 2");
            assertThatIllegalArgumentException()
                .isThrownBy(() -> DjlGroups.averageGradients(group, block, Double.NaN))
                .withMessageContaining("weight is NaN");
          }
          assertThatIllegalStateException()
              .isThrownBy(() -> DjlGroups.broadcastParameters(group, block, 0))
              .withMessageContainingAll("weight is not initialized", "trainer.initialize");
          assertThat(DjlGroups.averageGradients(group, new Bag(), 1)).isEqualTo(2);
        });
  }

  @Test
  void anErrorOfTheEngineReachesTheOtherRanks() throws Exception {
    ranks.run(
        2,
        group -> {
          try (NDManager manager = NDManager.newBaseManager();
              GradientCollector stillOpen = manager.getEngine().newGradientCollector()) {
            NDArray array = manager.ones(new Shape(2));
            Block block = new Bag().trained(array);
            if (group.rank() == 0) {
              stillOpen.backward(array.sum());
            }
            Throwable thrown = catchThrowable(() -> DjlGroups.averageGradients(group, block, 1));
            assertThat(thrown).hasMessageContaining("already collecting");
            if (group.rank() == 0) {
              Trial.assertBlames(thrown, 1, "aborted");
            }
          }
        });
  }

  /** Contiguous, transposed, with gaps, a scalar, and empty. */
  private static List<NDArray> arraysOf(NDManager manager, DataType type, int rank) {
    List<NDArray> matrices =
        IntStream.range(0, 3)
            .mapToObj(i -> manager.arange(6f).add(i + rank).reshape(2, 3).toType(type, false))
            .toList();
    return List.of(
        matrices.get(0),
        matrices.get(1).transpose(),
        matrices.get(2).get(":, 1"),
        manager.create(1f + rank).toType(type, false),
        manager.zeros(new Shape(0), type));
  }

  private static float[] floats(NDArray array) {
    return array.toType(DataType.FLOAT32, false).toFloatArray();
  }

  /** A block that only holds parameters. */
  private static final class Bag extends AbstractBlock {
    Bag trained(NDArray array) {
      array.setRequiresGradient(true);
      return frozen(array);
    }

    Bag frozen(NDArray array) {
      addParameter(
          Parameter.builder()
              .setName("p" + parameters.size())
              .setType(Parameter.Type.OTHER)
              .optArray(array)
              .optRequiresGrad(array.hasGradient())
              .build());
      return this;
    }

    @Override
    protected NDList forwardInternal(
        ParameterStore store, NDList inputs, boolean training, PairList<String, Object> options) {
      return inputs;
    }

    @Override
    public Shape[] getOutputShapes(Shape[] inputShapes) {
      return inputShapes;
    }
  }
}
