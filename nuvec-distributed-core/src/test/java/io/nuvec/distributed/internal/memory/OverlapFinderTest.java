package io.nuvec.distributed.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OverlapFinderTest {
  private final OverlapFinder finder = new OverlapFinder();
  private final Random random = new Random(1);

  @Test
  void agreesWithComparingEveryPair() {
    List<Memory> owners =
        List.of(new ArrayMemory(new int[16]), new ArrayMemory(new int[16]), Memory.allocate(64));
    int found = 0;
    for (int trial = 0; trial < 5000; trial++) {
      List<Memory> runs = new ArrayList<>();
      boolean overlap = false;
      for (int left = random.nextInt(10); left > 0; left--) {
        Memory run = owners.get(random.nextInt(3)).slice(random.nextInt(48), random.nextInt(16));
        overlap |= runs.stream().anyMatch(run::overlaps);
        runs.add(run);
      }

      OverlapFinder.Pair pair = find(runs);

      assertThat(pair != null).isEqualTo(overlap);
      if (pair != null) {
        found++;
        assertThat(pair.first()).isLessThan(pair.second());
        assertThat(runs.get(pair.first()).overlaps(runs.get(pair.second()))).isTrue();
      }
    }
    assertThat(found).isBetween(1000, 4000);
  }

  /** Comparing every pair of these would take hours. */
  @Test
  void manyRunsInAnyOrderAllocateNothingOnceWarm() {
    int count = 300_000;
    Memory whole = new ArrayMemory(new int[count]);
    List<Memory> runs =
        new ArrayList<>(
            IntStream.range(0, count)
                .mapToObj(i -> i % 2 == 0 ? whole.slice(4L * i, 4) : new ArrayMemory(new int[1]))
                .toList());
    Collections.shuffle(runs, random);
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    assertThat(find(runs)).isNull();

    long before = threads.getCurrentThreadAllocatedBytes();
    OverlapFinder.Pair pair = find(runs);
    long allocated = threads.getCurrentThreadAllocatedBytes() - before;

    assertThat(pair).isNull();
    assertThat(allocated).isLessThan(1000);
  }

  private OverlapFinder.Pair find(List<Memory> runs) {
    finder.clear();
    for (int i = 0; i < runs.size(); i++) {
      finder.add(runs.get(i));
    }
    return finder.find();
  }
}
