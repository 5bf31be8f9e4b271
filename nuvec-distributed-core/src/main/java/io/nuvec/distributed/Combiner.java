package io.nuvec.distributed;

/**
 * An operation of the application's own, for {@link Group#allCombine}. It must be associative, and
 * need not be commutative. It runs within the call, so it must not call the group.
 */
@FunctionalInterface
public interface Combiner {
  /**
   * Leaves in {@code lower} the combination of two whole buffers, each of which stands for a run of
   * ranks. The run of {@code higher} follows that of {@code lower}.
   *
   * @param higher scratch, which may be changed and must not be kept
   */
  void combine(TypedBuffer lower, TypedBuffer higher);
}
