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
}
