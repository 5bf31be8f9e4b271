package com.example.search;

import static java.util.Comparator.comparingDouble;

import java.util.Comparator;
import java.util.List;

/** The nearest vectors, in order, and how many were searched. */
record Answer(List<Hit> hits, int searched) {
  /** The distance is the square of the Euclidean. */
  record Hit(String id, float distance) {}

  static final Comparator<Hit> NEAREST_FIRST =
      comparingDouble(Hit::distance).thenComparing(Hit::id);

  static Answer merge(List<Answer> parts, int k) {
    return new Answer(
        parts.stream().flatMap(part -> part.hits.stream()).sorted(NEAREST_FIRST).limit(k).toList(),
        parts.stream().mapToInt(Answer::searched).sum());
  }
}
