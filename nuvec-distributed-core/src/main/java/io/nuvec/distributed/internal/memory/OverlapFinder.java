package io.nuvec.distributed.internal.memory;

import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Finds two of many writable runs that share a byte. It sorts them by their {@linkplain
 * Memory#place places}, and compares each with those that start within it. An instance is reused,
 * and allocates only when it is given more runs than ever before.
 */
public final class OverlapFinder {
  private final List<Run> runs = new ArrayList<>();
  private final Queue<Run> unsorted = new PriorityQueue<>((one, other) -> one.place - other.place);
  private final List<Run> sorted = new ArrayList<>();
  private int count;

  public void add(Memory memory) {
    if (count == runs.size()) {
      runs.add(new Run(count));
    }
    Run run = runs.get(count++);
    run.memory = memory;
    run.place = memory.place();
    unsorted.add(run);
  }

  /** Two runs that overlap, or null if there are none. */
  public @Nullable Pair find() {
    while (!unsorted.isEmpty()) {
      sorted.add(unsorted.remove());
    }
    for (int i = 0; i < count; i++) {
      Run run = sorted.get(i);
      for (int ahead = 1; ahead < count; ahead++) {
        Run next = sorted.get((i + ahead) % count);
        if (((next.place - run.place) & (Memory.CIRCLE - 1)) >= run.memory.size()) {
          break;
        }
        if (run.memory.overlapOf(next.memory) != Memory.APART) {
          return new Pair(Math.min(run.index, next.index), Math.max(run.index, next.index));
        }
      }
    }
    return null;
  }

  /** Lets go of the runs. */
  public void clear() {
    while (count > 0) {
      runs.get(--count).memory = Run.NOTHING;
    }
    unsorted.clear();
    sorted.clear();
  }

  /** Two runs, by the order in which they were added. */
  public record Pair(int first, int second) {}

  private static final class Run {
    static final Memory NOTHING = new ArrayMemory();

    final int index;
    Memory memory = NOTHING;
    int place;

    Run(int index) {
      this.index = index;
    }
  }
}
