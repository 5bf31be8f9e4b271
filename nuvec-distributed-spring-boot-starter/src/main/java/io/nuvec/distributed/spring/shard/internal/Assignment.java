package io.nuvec.distributed.spring.shard.internal;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Who is to hold which shards. It is a function of the members' holdings alone, so all members
 * reach the same. No member gets two copies more than another, and copies stay where they are
 * unless that needs them to move.
 */
final class Assignment {
  private final int count;
  private final List<Owner> owners;

  private Assignment(int count, List<Owner> owners) {
    this.count = count;
    this.owners = owners;
  }

  /** Each member's shards, by rank. One that leaves gets none, unless all do. */
  static Map<Integer, BitSet> of(int count, Map<Integer, Holdings> members) {
    boolean allLeave = members.values().stream().allMatch(Holdings::leaving);
    Map<Integer, BitSet> byRank = new TreeMap<>();
    List<Owner> owners = new ArrayList<>();
    new TreeMap<>(members)
        .forEach(
            (rank, holdings) -> {
              Owner owner = new Owner(rank, holdings);
              byRank.put(rank, owner.shards);
              if (allLeave || !holdings.leaving()) {
                owners.add(owner);
              }
            });
    int copies = members.values().stream().mapToInt(Holdings::copies).max().orElseThrow();
    new Assignment(count, owners).share(Math.min(copies, owners.size()));
    return byRank;
  }

  private void share(int copies) {
    for (Owner owner : owners) {
      owner.holdings.ready().stream().forEach(owner::add);
      owner.holdings.loading().stream().forEach(owner::add);
    }
    for (int shard = 0; shard < count; shard++) {
      trim(shard, copies);
    }
    for (int shard = 0; shard < count; shard++) {
      fill(shard, copies);
    }
    level();
  }

  /** A copy that is still loading goes first, and otherwise that of the fullest member. */
  private void trim(int shard, int copies) {
    owners.stream()
        .filter(owner -> owner.shards.get(shard))
        .sorted(
            Comparator.comparing((Owner owner) -> !owner.holdings.ready().get(shard))
                .thenComparing(emptiestFirst(shard)))
        .skip(copies)
        .toList()
        .forEach(owner -> owner.remove(shard));
  }

  private void fill(int shard, int copies) {
    long held = owners.stream().filter(owner -> owner.shards.get(shard)).count();
    owners.stream()
        .filter(owner -> !owner.shards.get(shard))
        .sorted(emptiestFirst(shard))
        .limit(copies - held)
        .toList()
        .forEach(owner -> owner.add(shard));
  }

  /** The fullest member always has a shard that the emptiest lacks, so this ends. */
  private void level() {
    for (int move = 0; ; move++) {
      Owner from = Collections.max(owners, emptiestFirst(move));
      Owner to = Collections.min(owners, emptiestFirst(move));
      if (from.size - to.size <= 1) {
        return;
      }
      int shard = cheapestToMove(from, to, Math.floorMod(scatter(move, to.rank), count));
      from.remove(shard);
      to.add(shard);
    }
  }

  /**
   * Best is one that {@code to} has ready, and then one that {@code from} has yet to load anyway.
   */
  private static int cheapestToMove(Owner from, Owner to, int start) {
    BitSet movable = Bits.without(from.shards, to.shards);
    BitSet choice =
        Stream.of(
                Bits.both(movable, to.holdings.ready()),
                Bits.without(movable, from.holdings.ready()),
                movable)
            .filter(shards -> !shards.isEmpty())
            .findFirst()
            .orElseThrow();
    int shard = choice.nextSetBit(start);
    return shard >= 0 ? shard : choice.nextSetBit(0);
  }

  private static Comparator<Owner> emptiestFirst(int tieBreaker) {
    return Comparator.comparingInt((Owner owner) -> owner.size)
        .thenComparingInt(owner -> scatter(tieBreaker, owner.rank));
  }

  /**
   * Breaks ties in no pattern, or two members would hold the same shards, and one take all the
   * other's reads.
   */
  private static int scatter(int a, int b) {
    long mixed = (((long) a << Integer.SIZE) + b + 1) * 0x9E3779B97F4A7C15L;
    return (int) (((mixed ^ (mixed >>> Integer.SIZE)) * 0x9E3779B97F4A7C15L) >>> Integer.SIZE);
  }

  private static final class Owner {
    final int rank;
    final Holdings holdings;
    final BitSet shards = new BitSet();
    int size;

    Owner(int rank, Holdings holdings) {
      this.rank = rank;
      this.holdings = holdings;
    }

    void add(int shard) {
      size += shards.get(shard) ? 0 : 1;
      shards.set(shard);
    }

    void remove(int shard) {
      size--;
      shards.clear(shard);
    }
  }
}
