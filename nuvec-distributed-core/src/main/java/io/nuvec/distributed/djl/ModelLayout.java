package io.nuvec.distributed.djl;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.util.Pair;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.TypedBuffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.CRC32;

/** Lists a block's arrays, and makes sure that all ranks have the same list. */
final class ModelLayout {
  private static final String SEPARATOR = "\0";

  private ModelLayout() {}

  /** An array, with the first parameter that holds it and that parameter's full name. */
  record Entry(String name, Parameter parameter) {
    NDArray array() {
      return parameter.getArray();
    }

    /** Whether the forward pass changes it, as it does BatchNorm's running mean. */
    boolean statistic() {
      return parameter.getType() == Parameter.Type.RUNNING_MEAN
          || parameter.getType() == Parameter.Type.RUNNING_VAR;
    }

    /** Its name, type and shape, and whether it is frozen. */
    String description() {
      return "%s (%s)".formatted(name, describe(array()));
    }
  }

  /** The arrays that have elements, each once. */
  static List<Entry> of(Block block) {
    return list(block, descriptions -> {});
  }

  /** As {@link #of}, but a collective, which throws on all ranks or on none. */
  static List<Entry> agreedBy(Group group, Block block) {
    return list(block, descriptions -> requireSameOnAllRanks(group, descriptions));
  }

  private static List<Entry> list(Block block, Consumer<List<String>> comparison) {
    List<Entry> entries = new ArrayList<>();
    List<String> descriptions = new ArrayList<>();
    List<String> obstacles = new ArrayList<>();
    IdentityHashMap<NDArray, String> firstNames = new IdentityHashMap<>();
    for (Pair<String, Parameter> pair : block.getParameters()) {
      String name = pair.getKey();
      Parameter parameter = pair.getValue();
      if (!parameter.isInitialized()) {
        descriptions.add(name + " (not initialized)");
        obstacles.add(name + " is not initialized. Call trainer.initialize first.");
        continue;
      }
      NDArray array = parameter.getArray();
      String firstName = firstNames.putIfAbsent(array, name);
      descriptions.add(
          "%s (%s)".formatted(name, firstName == null ? describe(array) : "tied to " + firstName));
      if (array.size() * array.getDataType().getNumOfBytes() > Integer.MAX_VALUE) {
        obstacles.add(name + " takes 2 GiB or more, which DJL cannot hand over. Split it.");
      } else if (firstName == null && array.size() > 0) {
        entries.add(new Entry(name, parameter));
      }
    }
    comparison.accept(descriptions);
    if (!obstacles.isEmpty()) {
      throw new IllegalStateException("parameter " + obstacles.get(0));
    }
    return entries;
  }

  /**
   * In an elastic group a rank was another process a moment ago, so the member's id comes first.
   */
  static String nameOf(Group group, int rank) {
    String id = group.members().get(rank).id();
    return id.equals(Integer.toString(rank))
        ? "rank " + rank
        : "member " + id + " (rank " + rank + ")";
  }

  private static String describe(NDArray array) {
    return array.getDataType() + " " + array.getShape() + (array.hasGradient() ? "" : ", frozen");
  }

  private static void requireSameOnAllRanks(Group group, List<String> descriptions) {
    byte[] text = String.join(SEPARATOR, descriptions).getBytes(UTF_8);
    CRC32 checksum = new CRC32();
    checksum.update(text);
    try {
      group.requireSame(List.of(TypedBuffer.of(new long[] {checksum.getValue()})));
    } catch (IllegalStateException differing) {
      List<List<String>> byRank =
          group.allGatherBytes(text).stream()
              .map(bytes -> List.of(new String(bytes, UTF_8).split(SEPARATOR, -1)))
              .toList();
      for (int rank = 1; rank < byRank.size(); rank++) {
        requireSameAsRankZero(byRank.get(0), byRank.get(rank), group, rank);
      }
      throw differing;
    }
  }

  private static void requireSameAsRankZero(
      List<String> expected, List<String> found, Group group, int rank) {
    for (int i = 0; i < Math.max(expected.size(), found.size()); i++) {
      if (!at(expected, i).equals(at(found, i))) {
        throw new IllegalStateException(
            ("the models differ at parameter %d: %s has %s, but %s has %s. Build,"
                    + " initialize and freeze the same block on every rank.")
                .formatted(
                    i, nameOf(group, 0), at(expected, i), nameOf(group, rank), at(found, i)));
      }
    }
  }

  private static String at(List<String> descriptions, int index) {
    return index < descriptions.size() && !descriptions.get(index).isEmpty()
        ? descriptions.get(index)
        : "none";
  }
}
