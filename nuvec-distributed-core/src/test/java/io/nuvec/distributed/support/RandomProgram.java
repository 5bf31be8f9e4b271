package io.nuvec.distributed.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.Member;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Mixes every call with nested splits. Each rank chooses for itself which steps it submits. */
public final class RandomProgram {
  private static final int[] MOST_ELEMENTS = {1, 4, 100, 3000, 30_000};

  private RandomProgram() {}

  /** No more than {@code depth} sub-groups are open at once. */
  public static void run(Group group, long seed, int steps, int depth) {
    Random shared = new Random(seed);
    Random own = new Random(shared.nextLong() + 7919L * group.rank());
    List<CompletableFuture<Void>> submitted = new ArrayList<>();
    for (int i = 0; i < steps; i++) {
      long next = shared.nextLong();
      Consumer<Group> step =
          depth > 0 && shared.nextInt(8) == 0
              ? same -> split(same, next, steps / 2, depth - 1)
              : randomCall(shared)::run;
      if (own.nextBoolean()) {
        submitted.add(group.submit(step));
      } else {
        step.accept(group);
      }
    }
    submitted.forEach(CompletableFuture::join);
  }

  private static CheckedCall randomCall(Random random) {
    CheckedCall.Kind[] kinds = CheckedCall.Kind.values();
    DType[] types = DType.values();
    return new CheckedCall(
        kinds[random.nextInt(kinds.length)],
        types[random.nextInt(types.length)],
        random.nextInt(MOST_ELEMENTS[random.nextInt(MOST_ELEMENTS.length)]),
        random.nextInt(1000));
  }

  private static void split(Group group, long seed, int steps, int depth) {
    Random random = new Random(seed);
    int size = group.size();
    int[] colors = random.ints(size, 0, 1 + random.nextInt(3)).toArray();
    int[] keys = random.ints(size, -2, 3).toArray();
    if ("ring".equals(group.health().details().get("topology"))) {
      int together = random.nextBoolean() ? 2 : size;
      Arrays.setAll(colors, rank -> rank / together);
      Arrays.setAll(keys, rank -> -rank);
    }
    int color = colors[group.rank()];
    List<Member> expected =
        IntStream.range(0, size)
            .filter(rank -> colors[rank] == color)
            .boxed()
            .sorted(Comparator.comparing(rank -> keys[rank]))
            .map(group.members()::get)
            .toList();
    try (Group sub = group.split(color, keys[group.rank()])) {
      assertThat(sub.members()).isEqualTo(expected);
      assertThat(expected.get(sub.rank())).isEqualTo(group.members().get(group.rank()));
      run(sub, random.nextLong() + color, steps, depth);
    }
  }
}
