package io.nuvec.distributed.internal.config;

/** The bounds on what settings and files may describe. */
public final class Limits {
  public static final int RANKS = 1024;
  public static final int ADDRESSES_PER_RANK = 16;
  static final int FILE_BYTES = 1 << 20;
  static final int FILE_NESTING = 8;
  static final int MESH_RANKS = 8;
  static final int CABLES = 4;

  private Limits() {}

  /** Refuses a group that is empty or too large. */
  static void checkRankCount(long ranks, Position list) {
    if (ranks == 0) {
      throw list.error("it lists no ranks. List every rank of the group, in order.");
    }
    if (ranks > RANKS) {
      throw list.error("it lists more ranks than the limit of %s. Use fewer.", RANKS);
    }
  }
}
