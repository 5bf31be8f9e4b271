package io.nuvec.distributed.internal.verbs;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * The page-aligned memory that links register. It is pooled, since direct memory is freed only by a
 * collection and a group may form again many times before one.
 */
final class MessageMemory {
  static final int BYTES = 2 * Geometry.DEPTH * Geometry.FRAME_BYTES;

  /** Apple's page size, a multiple of the others'. */
  private static final int PAGE_BYTES = 16 * 1024;

  private static final Deque<NativeBlock> spare = new ConcurrentLinkedDeque<>();
  private static final Deque<NativeBlock> stranded = new ConcurrentLinkedDeque<>();

  private MessageMemory() {}

  static NativeBlock take() {
    NativeBlock block = spare.poll();
    if (block == null) {
      return new NativeBlock(BYTES, PAGE_BYTES);
    }
    // Whole messages are sent, so an earlier group's bytes would travel as padding.
    block.cleared();
    return block;
  }

  static void giveBack(NativeBlock block) {
    spare.push(block);
  }

  /** Keeps for good a block that a device may still write to. */
  static void strand(NativeBlock block) {
    stranded.push(block);
  }
}
