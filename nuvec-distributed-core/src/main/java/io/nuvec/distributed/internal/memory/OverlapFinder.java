package io.nuvec.distributed.internal.memory;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Finds two of many runs that share a byte, as far as {@link Memory#overlaps} can tell. It takes
 * linear time if the runs of each array or buffer come in ascending order, and else sorts them. An
 * instance is reused, and allocates only when it is given more runs than ever before.
 */
public final class OverlapFinder {
  private final List<Memory> runs = new ArrayList<>();
  private final IdentityHashMap<Object, Memory> lastByOwner = new IdentityHashMap<>();
  private final Queue<Memory> byStart =
      new PriorityQueue<>(Comparator.comparingLong(Memory::start));

  public void add(Memory run) {
    runs.add(run);
  }

  /** Two runs that overlap, or null if there are none. */
  public @Nullable Pair find() {
    boolean ascending = true;
    for (int i = 0; ascending && i < runs.size(); i++) {
      ascending = visit(runs.get(i)) == null;
    }
    return ascending ? null : findBySorting();
  }

  /** Lets go of the runs. */
  public void clear() {
    runs.clear();
    lastByOwner.clear();
    byStart.clear();
  }

  private @Nullable Pair findBySorting() {
    lastByOwner.clear();
    for (int i = 0; i < runs.size(); i++) {
      byStart.add(runs.get(i));
    }
    while (!byStart.isEmpty()) {
      Memory run = byStart.remove();
      Memory other = visit(run);
      if (other != null) {
        int one = runs.indexOf(run);
        int another = runs.lastIndexOf(other);
        return new Pair(Math.min(one, another), Math.max(one, another));
      }
    }
    return null;
  }

  /** The run of the same owner that was visited last, if it ends after this one starts. */
  private @Nullable Memory visit(Memory run) {
    Memory last = run.size() == 0 ? null : lastByOwner.put(run.owner(), run);
    return last != null && last.start() + last.size() > run.start() ? last : null;
  }

  /** Two runs, by the order in which they were added. */
  public record Pair(int first, int second) {}
}
