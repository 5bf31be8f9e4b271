package io.nuvec.distributed;

/**
 * How the ranks' elements are combined.
 *
 * <p>A NaN on any rank gives NaN. Complex numbers are ordered by real part, then imaginary part.
 */
public enum ReduceOp {
  /** The sum. Integers wrap around, and booleans are ORed. */
  SUM,
  /** The greatest. Booleans are ORed. */
  MAX,
  /** The least. Booleans are ANDed. */
  MIN
}
