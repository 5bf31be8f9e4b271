package io.nuvec.distributed.internal.link;

/**
 * The blocks of a {@link SharedMemoryLink} that one side may write to.
 *
 * <p>Half of the blocks roam. A reader keeps the one that it has just read, and writes its own next
 * message there, while those lines are in its cache and no other. That halves the traffic between
 * cores. The rest each belong to one side and are always handed back, so that one direction can
 * never hold up the other.
 */
final class BlockPool {
  static final int BLOCKS = 8;
  static final int NO_BLOCK = -1;

  private static final int ROAMING = BLOCKS / 2;

  /** A stack, with the block read last on top. */
  private final int[] roaming = new int[ROAMING];

  private int roamingCount;

  /** A bit for each block of this side's own, flipped at each use. */
  private long used;

  private final long own;

  /** Starts with the even or the odd blocks. */
  BlockPool(boolean even) {
    long bits = 0;
    for (int block = even ? 0 : 1; block < BLOCKS; block += 2) {
      if (!keep(block)) {
        bits |= 1L << block;
      }
    }
    own = bits;
  }

  /** The roaming block that was read last, or {@link #NO_BLOCK}. */
  int takeRoaming() {
    return roamingCount == 0 ? NO_BLOCK : roaming[--roamingCount];
  }

  /**
   * A block of this side's own, or {@link #NO_BLOCK}.
   *
   * @param returned a bit for each block, which the peer flips as it hands that block back
   */
  int takeOwn(long returned) {
    long free = own & ~(used ^ returned);
    used ^= Long.lowestOneBit(free);
    return free == 0 ? NO_BLOCK : Long.numberOfTrailingZeros(free);
  }

  static boolean roams(int block) {
    return block != NO_BLOCK && block < ROAMING;
  }

  /** Keeps a block that has been read, or returns false if it must be handed back. */
  boolean keep(int block) {
    if (!roams(block)) {
      return false;
    }
    roaming[roamingCount++] = block;
    return true;
  }
}
