package io.nuvec.distributed.internal.collective;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Which ranks share a host, as all ranks have agreed. Schedules go by a rank's <em>place</em>: its
 * position in an order that keeps each host's ranks together.
 *
 * <p>When all ranks are on one host there is no network to spare, so each counts as a host of its
 * own, and places are ranks.
 */
public final class Placement {
  private final List<Integer> labels;
  private final boolean spansHosts;
  private final int[] rankAt;
  private final int[] placeOf;
  private final int[] hostOf;

  /** For each host, and then the number of ranks. */
  private final int[] firstPlace;

  private Placement(List<Integer> labels, List<List<Integer>> ranksByHost) {
    this.labels = labels;
    int size = labels.size();
    spansHosts = ranksByHost.size() > 1;
    List<List<Integer>> hosts =
        spansHosts ? ranksByHost : IntStream.range(0, size).mapToObj(List::of).toList();
    rankAt = new int[size];
    placeOf = new int[size];
    hostOf = new int[size];
    firstPlace = new int[hosts.size() + 1];
    int place = 0;
    for (int host = 0; host < hosts.size(); host++) {
      for (int rank : hosts.get(host)) {
        rankAt[place] = rank;
        placeOf[rank] = place++;
        hostOf[rank] = host;
      }
      firstPlace[host + 1] = place;
    }
  }

  /** Ranks with equal labels share a host. Hosts come in the order of their lowest ranks. */
  public static Placement of(List<Integer> labels) {
    Map<Integer, List<Integer>> ranksByLabel = new LinkedHashMap<>();
    for (int rank = 0; rank < labels.size(); rank++) {
      ranksByLabel.computeIfAbsent(labels.get(rank), label -> new ArrayList<>()).add(rank);
    }
    return new Placement(labels, List.copyOf(ranksByLabel.values()));
  }

  /** Also for ranks whose hosts are not known. */
  public static Placement onOneHost(int size) {
    return of(Collections.nCopies(size, 0));
  }

  /** For a ring whose order is fixed: ranks count as one host only where they are side by side. */
  public Placement inRankOrder() {
    List<List<Integer>> runs = new ArrayList<>();
    for (int rank = 0; rank < labels.size(); rank++) {
      if (rank == 0 || !labels.get(rank).equals(labels.get(rank - 1))) {
        runs.add(new ArrayList<>());
      }
      runs.get(runs.size() - 1).add(rank);
    }
    return new Placement(labels, runs);
  }

  /** For a group of these ranks, numbered in this order. */
  public Placement among(List<Integer> ranks) {
    return of(ranks.stream().map(labels::get).toList());
  }

  /** The rank this many places further round the ring, or back if negative. */
  int beside(int rank, int places) {
    return rankAt[Math.floorMod(placeOf[rank] + places, rankAt.length)];
  }

  /** How many different hosts the ranks are on. */
  public long distinctHosts() {
    return labels.stream().distinct().count();
  }

  int size() {
    return rankAt.length;
  }

  boolean spansHosts() {
    return spansHosts;
  }

  /** Whether some ranks share a host, and others are elsewhere. */
  boolean hasTwoLevels() {
    return hosts() < size();
  }

  int hosts() {
    return firstPlace.length - 1;
  }

  int hostOf(int rank) {
    return hostOf[rank];
  }

  int ranksOn(int host) {
    return firstPlace[host + 1] - firstPlace[host];
  }

  int rankOn(int host, int index) {
    return rankAt[firstPlace[host] + index];
  }

  /** How many ranks of its host come before this one. */
  int before(int rank) {
    return placeOf[rank] - firstPlace[hostOf[rank]];
  }

  /** How many ranks of its host come after this one. */
  int after(int rank) {
    return ranksOn(hostOf[rank]) - 1 - before(rank);
  }

  int placeOf(int rank) {
    return placeOf[rank];
  }
}
