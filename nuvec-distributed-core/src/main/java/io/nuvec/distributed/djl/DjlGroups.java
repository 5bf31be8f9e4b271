package io.nuvec.distributed.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDScope;
import ai.djl.nn.Block;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.djl.ModelLayout.Entry;
import java.util.List;
import java.util.function.Supplier;

/**
 * Collectives on the parameters of a DJL block. {@link DataParallelListener} makes them for {@code
 * EasyTrain.fit}, all but the first broadcast.
 *
 * <p>Each takes the parameters in the order of {@code getParameters()}, a shared one once, and
 * works in the engine's own memory where the array allows. Each first compares the ranks' models.
 * If a parameter is not initialized, or differs in name, type, shape, sharing or being frozen, all
 * ranks throw an {@link IllegalStateException} that names it, and the group stays usable. An error
 * of the engine aborts the group, so that no rank is left waiting.
 */
public final class DjlGroups {
  private DjlGroups() {}

  /**
   * Copies the root's parameters over every other rank's, frozen ones and running statistics
   * included. It also clears all gradients, which belong to the old values or to a failed step.
   */
  public static void broadcastParameters(Group group, Block block, int root) {
    if (root < 0 || root >= group.size()) {
      throw new IllegalArgumentException(
          "root is " + root + ", but must be a rank from 0 to " + (group.size() - 1));
    }
    for (Entry entry : ModelLayout.agreedBy(group, block)) {
      onEngine(
          group,
          () -> {
            broadcast(group, entry.array(), root);
            return true;
          });
    }
  }

  /**
   * Replaces the gradient of each parameter that is not frozen with its average over all ranks.
   * Call it after closing the {@code GradientCollector}, and before {@code trainer.step()}. A
   * parameter that this rank's backward pass did not reach counts as a gradient of zero.
   *
   * @param weight the number of samples in this rank's batch. A rank without a batch gives 0, and
   *     must still take the step.
   * @return the sum of the weights. At 0 no rank had a batch, and the gradients are zeros.
   */
  public static double averageGradients(Group group, Block block, double weight) {
    if (!Double.isFinite(weight) || weight < 0) {
      throw new IllegalArgumentException(
          "weight is " + weight + ", but must be finite and not negative");
    }
    List<NDArray> trained =
        ModelLayout.agreedBy(group, block).stream()
            .map(Entry::array)
            .filter(NDArray::hasGradient)
            .toList();
    return onEngine(
        group, () -> average(group, trained.stream().map(HostBytes::ofGradient).toList(), weight));
  }

  /**
   * Checks that the parameters have the same bits on all ranks. It leaves out running statistics,
   * which follow each rank's own batches. Only checksums travel.
   *
   * @throws IllegalStateException on all ranks, naming the first parameter that differs
   */
  public static void requireSameParameters(Group group, Block block) {
    List<Entry> entries =
        ModelLayout.agreedBy(group, block).stream().filter(entry -> !entry.statistic()).toList();
    long[] mine =
        entries.stream()
            .mapToLong(entry -> onEngine(group, () -> HostBytes.checksumOf(entry.array())))
            .toArray();
    long[] all = new long[mine.length * group.size()];
    group.allGather(TypedBuffer.of(mine), TypedBuffer.of(all));
    for (int i = mine.length; i < all.length; i++) {
      if (all[i] != all[i % mine.length]) {
        throw new IllegalStateException(
            ("parameter %s has other values on %s than on %s. Call"
                    + " DjlGroups.broadcastParameters after trainer.initialize, and give every rank"
                    + " a new optimizer with the same settings. In an elastic group, use"
                    + " ReplicatedTraining.")
                .formatted(
                    entries.get(i % mine.length).name(),
                    ModelLayout.nameOf(group, i / mine.length),
                    ModelLayout.nameOf(group, 0)));
      }
    }
  }

  /** Averages the running statistics. Some rank must give a weight above 0. */
  static void averageStatistics(Group group, Block block, double weight) {
    List<NDArray> statistics =
        ModelLayout.agreedBy(group, block).stream()
            .filter(Entry::statistic)
            .map(Entry::array)
            .toList();
    onEngine(
        group,
        () -> average(group, statistics.stream().map(HostBytes::copyOfValues).toList(), weight));
  }

  private static void broadcast(Group group, NDArray parameter, int root) {
    if (group.rank() == root) {
      group.broadcast(HostBytes.read(parameter), root);
    } else {
      HostBytes values = HostBytes.ofValues(parameter);
      group.broadcast(values.asBytes(), root);
      values.writeBack();
    }
    if (parameter.hasGradient()) {
      HostBytes.clearGradient(parameter);
    }
  }

  private static double average(Group group, List<HostBytes> arrays, double weight) {
    double total =
        group.allAverageWeighted(arrays.stream().map(HostBytes::asFloats).toList(), weight);
    arrays.forEach(HostBytes::writeBack);
    return total;
  }

  /** Frees the arrays that the work makes. If it throws, the other ranks cannot finish theirs. */
  private static <T> T onEngine(Group group, Supplier<T> work) {
    try (NDScope scope = new NDScope()) {
      scope.suppressNotUsedWarning();
      return work.get();
    } catch (DistributedException groupHasFailed) {
      throw groupHasFailed;
    } catch (RuntimeException | Error e) {
      group.abort(e);
      throw e;
    }
  }
}
