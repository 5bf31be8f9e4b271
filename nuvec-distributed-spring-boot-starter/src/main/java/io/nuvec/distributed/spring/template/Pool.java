package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.spring.template.Invocation.Results;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The slots of one concurrent listener, or the single slot of all ordered listeners. */
final class Pool {
  final int index;
  final String lane;
  final boolean needsLinks;

  /** The last one used comes first, as its memory is warm. */
  final Deque<Slot> ready = new ArrayDeque<>();

  final Deque<Slot> stuck = new ArrayDeque<>();

  /** They get their links once more requests wait than the others can take. */
  final Deque<Slot> unlinked = new ArrayDeque<>();

  int linking;

  /** Its slots in any state. With none left, its requests join the common order. */
  int size;

  Pool(int index, String lane, boolean needsLinks) {
    this.index = index;
    this.lane = lane;
    this.needsLinks = needsLinks;
  }

  boolean isOrdered() {
    return lane.equals(Lane.ORDERED);
  }

  /** Its slots that run nothing, with or without links. */
  int idle() {
    return ready.size() + linking + unlinked.size();
  }

  /** A slot for this invocation, if one is free. */
  @Nullable Slot claim(Invocation invocation) {
    return ready.isEmpty() && invocation.results() == Results.SETTLED ? stuck.poll() : ready.poll();
  }
}
