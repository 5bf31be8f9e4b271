package io.nuvec.distributed.spring.shard.internal;

import java.util.BitSet;
import java.util.Collection;
import java.util.stream.Collectors;

/** Sets of shard numbers, as values. */
final class Bits {
  private static final int MOST_NAMED = 32;

  private Bits() {}

  static BitSet all(int count) {
    BitSet all = new BitSet();
    all.set(0, count);
    return all;
  }

  static BitSet of(Collection<Integer> shards) {
    BitSet set = new BitSet();
    shards.forEach(set::set);
    return set;
  }

  static BitSet copy(BitSet shards) {
    return (BitSet) shards.clone();
  }

  static BitSet both(BitSet one, BitSet other) {
    BitSet both = copy(one);
    both.and(other);
    return both;
  }

  static BitSet without(BitSet shards, BitSet excluded) {
    BitSet rest = copy(shards);
    rest.andNot(excluded);
    return rest;
  }

  /** Such as {@code shards 3, 17}. */
  static String describe(BitSet shards) {
    int count = shards.cardinality();
    return (count == 1 ? "shard " : "shards ")
        + shards.stream()
            .limit(MOST_NAMED)
            .mapToObj(Integer::toString)
            .collect(Collectors.joining(", "))
        + (count > MOST_NAMED ? " and " + (count - MOST_NAMED) + " more" : "");
  }
}
