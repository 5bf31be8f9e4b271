package io.nuvec.distributed.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.nuvec.distributed.support.Prerequisites;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OverlapFinderTest {
  private final OverlapFinder finder = new OverlapFinder();
  private final Random random = new Random(1);

  @Test
  void agreesWithComparingEveryPair() {
    Memory[] owners = {
      new ArrayMemory(new int[16]), new ArrayMemory(new int[16]), Memory.allocate(64)
    };
    ByteBuffer direct = ByteBuffer.allocateDirect(64);
    int found = 0;
    for (int trial = 0; trial < 5000; trial++) {
      List<Memory> runs = new ArrayList<>();
      List<BitSet> bytes = new ArrayList<>();
      boolean overlap = false;
      for (int left = random.nextInt(10); left > 0; left--) {
        int owner = random.nextInt(4);
        int start = random.nextInt(48);
        int length = random.nextInt(16);
        runs.add(
            owner < 3
                ? owners[owner].slice(start, length)
                : Memory.wrap(direct.slice(start, length)));
        BitSet own = new BitSet();
        own.set(64 * owner + start, 64 * owner + start + length);
        overlap |= bytes.stream().anyMatch(own::intersects);
        bytes.add(own);
      }

      OverlapFinder.Pair pair = find(runs);

      assertThat(pair != null).isEqualTo(overlap);
      if (pair != null) {
        found++;
        assertThat(pair.first()).isLessThan(pair.second());
        assertThat(bytes.get(pair.first()).intersects(bytes.get(pair.second()))).isTrue();
      }
    }
    assertThat(found).isBetween(1000, 4000);
    assertThat(direct).as("the bytes that were flipped").isEqualTo(ByteBuffer.allocate(64));
  }

  /** The file is sparse, so its size costs nothing. */
  @Test
  void addressesThatAgreeOnlyInTheirLowBitsAreApart(@TempDir Path folder) throws IOException {
    Prerequisites.requireUnix("a sparse file");
    try (RandomAccessFile file = new RandomAccessFile(folder.resolve("sparse").toFile(), "rw")) {
      ByteBuffer whole =
          file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, Memory.CIRCLE + 64);
      Memory first = Memory.wrap(whole.slice(0, 64));
      Memory last = Memory.wrap(whole.slice(Memory.CIRCLE, 64));

      assertThat(find(List.of(first, last))).isNull();
      assertThat(Memory.wrap(whole).overlapOf(last)).isEqualTo(Memory.CIRCLE);
      assertThat(last.overlapOf(Memory.wrap(whole))).isEqualTo(-Memory.CIRCLE);
    }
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
