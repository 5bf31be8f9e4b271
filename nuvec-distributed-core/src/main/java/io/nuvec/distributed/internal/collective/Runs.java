package io.nuvec.distributed.internal.collective;

/** Cuts a length into runs of one size, of which the last may be short or empty. */
public final class Runs {
  private Runs() {}

  public static long size(long total, long runs) {
    return (total + runs - 1) / runs;
  }

  static long start(long total, long size, long index) {
    return Math.min(total, index * size);
  }

  public static long length(long total, long size, long index) {
    return Math.min(size, total - start(total, size, index));
  }

  /** How many of the available lanes to use, so that each has at least {@code least} bytes. */
  public static int lanes(long bytes, long least, int available) {
    return (int) Math.max(1, Math.min(available, bytes / least));
  }
}
