package io.nuvec.distributed.spring.template.internal;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The slots of one concurrent listener, or the single slot of all ordered listeners. */
final class Pool {
  /** The name of the ordered listeners' pool. No listener can have it. */
  static final String ORDERED = "";

  final int index;
  final String name;
  final boolean needsLinks;

  /** The last one used comes first, as its memory is warm. */
  final Deque<Slot> ready = new ArrayDeque<>();

  /** Some rank is stuck in them, so they serve only requests for partial results. */
  final Deque<Slot> stuck = new ArrayDeque<>();

  /** They get their links once more requests wait than the others can take. */
  final Deque<Slot> unlinked = new ArrayDeque<>();

  /** How many are getting their links. */
  int linking;

  /** Its slots in any state. With none left, its requests join the common order. */
  int size;

  Pool(int index, String name, boolean needsLinks, int size) {
    this.index = index;
    this.name = name;
    this.needsLinks = needsLinks;
    this.size = size;
  }

  boolean isOrdered() {
    return name.equals(ORDERED);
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
