package io.nuvec.distributed.internal.elastic;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;

/** Picks the largest set of processes in which every two reach each other. */
final class ConnectedSet {
  /** Past this many choices in a row the search is greedy, as an exact one is exponential. */
  private static final int EXACT_DEPTH = 8;

  private ConnectedSet() {}

  /** Keeps the order. Of two sets of one size, it prefers the one with the earlier processes. */
  static <T> List<T> largest(List<T> all, BiPredicate<T, T> connected) {
    return search(all, connected, EXACT_DEPTH);
  }

  private static <T> List<T> search(List<T> all, BiPredicate<T, T> connected, int depth) {
    List<T> worstUnreached = List.of();
    int worst = -1;
    for (int i = 0; i < all.size(); i++) {
      T one = all.get(i);
      List<T> unreached =
          all.stream().filter(other -> !other.equals(one) && !connected.test(one, other)).toList();
      if (!unreached.isEmpty() && unreached.size() >= worstUnreached.size()) {
        worstUnreached = unreached;
        worst = i;
      }
    }
    if (worst < 0) {
      return all;
    }
    // Either the process with the most broken pairs goes, or all those that it cannot reach do.
    List<T> dropped = search(without(all, List.of(all.get(worst))), connected, depth - 1);
    if (depth <= 0 || all.size() - worstUnreached.size() <= dropped.size()) {
      return dropped;
    }
    List<T> kept = search(without(all, worstUnreached), connected, depth - 1);
    return kept.size() > dropped.size() ? kept : dropped;
  }

  private static <T> List<T> without(List<T> all, List<T> some) {
    List<T> rest = new ArrayList<>(all);
    rest.removeAll(some);
    return rest;
  }
}
