package io.nuvec.distributed.spring.shard.internal;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Who holds which shards, and who is to. It has no I/O and never changes. Members that have heard
 * the same have the same map, so each can act on it alone.
 */
final class ShardMap {
  final int count;

  /** By rank, of the members that have this count of shards. */
  final Map<Integer, Holdings> holdings;

  final Map<Integer, BitSet> assigned;

  /** The shards of which no copy is ready. */
  final BitSet missing;

  /**
   * For each shard, the ranks to read it from. A copy that is on its way out serves only for want
   * of another.
   */
  private final int[][] servers;

  private ShardMap(int count, Map<Integer, Holdings> holdings, Map<Integer, BitSet> assigned) {
    this.count = count;
    this.holdings = holdings;
    this.assigned = assigned;
    servers = IntStream.range(0, count).mapToObj(this::serversOf).toArray(int[][]::new);
    missing = lackedBy(holdings.values().stream());
  }

  static ShardMap of(int count, Map<Integer, Holdings> members) {
    Map<Integer, Holdings> alike = new TreeMap<>(members);
    alike.values().removeIf(one -> one.count() != count);
    return new ShardMap(count, alike, Assignment.of(count, alike));
  }

  /**
   * Shards are assigned anew only when a member begins to leave, so that each load has a fixed
   * goal.
   */
  ShardMap with(Map<Integer, Holdings> news) {
    Map<Integer, Holdings> next = new TreeMap<>(holdings);
    news.forEach(next::replace);
    boolean sameLeavers =
        next.keySet().stream()
            .allMatch(
                rank -> holdingsOf(rank).leaving() == requireNonNull(next.get(rank)).leaving());
    return sameLeavers ? new ShardMap(count, next, assigned) : of(count, next);
  }

  Holdings holdingsOf(int rank) {
    return requireNonNull(holdings.get(rank));
  }

  BitSet assignedTo(int rank) {
    return requireNonNull(assigned.get(rank));
  }

  /** The shards that are assigned to a member, but that it does not have ready. */
  BitSet awaitedBy(int rank) {
    return Bits.without(assignedTo(rank), holdingsOf(rank).ready());
  }

  /** A member's copies that are now others' to hold, and that all of those have ready. */
  BitSet surplusOf(int rank) {
    BitSet surplus = Bits.without(holdingsOf(rank).ready(), assignedTo(rank));
    holdings.keySet().forEach(other -> surplus.andNot(awaitedBy(other)));
    return surplus;
  }

  /** The shards that no member which stays has ready. They are loaded first. */
  BitSet atRisk() {
    return lackedBy(holdings.values().stream().filter(one -> !one.leaving()));
  }

  /**
   * The shards that a member which leaves must still wait for. With nobody to take them, there are
   * none.
   */
  BitSet toHandOver(int rank) {
    boolean allLeave = holdings.values().stream().allMatch(Holdings::leaving);
    return allLeave ? new BitSet() : Bits.both(holdingsOf(rank).ready(), atRisk());
  }

  /**
   * Divides a read evenly among the copies.
   *
   * @param wanted none of which is {@link #missing}
   * @param turn breaks ties, so that every copy gets its share of the reads
   * @return the shards that each rank is to read
   */
  List<BitSet> route(BitSet wanted, int turn) {
    int ranks = Collections.max(holdings.keySet()) + 1;
    List<BitSet> byRank = Stream.generate(BitSet::new).limit(ranks).toList();
    int[] load = new int[ranks];
    for (int shard = wanted.nextSetBit(0); shard >= 0; shard = wanted.nextSetBit(shard + 1)) {
      int[] copies = servers[shard];
      int best = copies[Math.floorMod(turn + shard, copies.length)];
      for (int rank : copies) {
        best = load[rank] < load[best] ? rank : best;
      }
      load[best]++;
      byRank.get(best).set(shard);
    }
    return byRank;
  }

  private int[] serversOf(int shard) {
    int[] ready =
        holdings.keySet().stream()
            .filter(rank -> holdingsOf(rank).ready().get(shard))
            .mapToInt(rank -> rank)
            .toArray();
    int[] owners = IntStream.of(ready).filter(rank -> assignedTo(rank).get(shard)).toArray();
    return owners.length > 0 ? owners : ready;
  }

  private BitSet lackedBy(Stream<Holdings> members) {
    BitSet lacked = Bits.all(count);
    members.forEach(one -> lacked.andNot(one.ready()));
    return lacked;
  }
}
