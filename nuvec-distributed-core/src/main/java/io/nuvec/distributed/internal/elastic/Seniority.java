package io.nuvec.distributed.internal.elastic;

import java.util.Comparator;

/**
 * The last place that a process held. It orders those who are outside the current generation:
 * whoever served most recently has the freshest state, and comes first.
 */
record Seniority(long generation, int rank) implements Comparable<Seniority> {
  static final Seniority NEWCOMER = new Seniority(0, 0);

  private static final Comparator<Seniority> ORDER =
      Comparator.comparingLong(Seniority::generation).reversed().thenComparingInt(Seniority::rank);

  boolean hasServed() {
    return generation > 0;
  }

  @Override
  public int compareTo(Seniority other) {
    return ORDER.compare(this, other);
  }
}
