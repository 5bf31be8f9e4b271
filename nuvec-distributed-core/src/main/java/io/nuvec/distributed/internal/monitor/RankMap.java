package io.nuvec.distributed.internal.monitor;

import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Which members of the roster a communicator has, and in which order.
 *
 * @param members for each of the communicator's ranks, that process's rank in the roster
 * @param rank this process's rank in the communicator
 */
public record RankMap(List<Integer> members, int rank) {
  /** The rank that decides for all while a communicator forms. */
  public static final int LEADER = 0;

  public int size() {
    return members.size();
  }

  /** The rank in the roster of one of the communicator's ranks. */
  public int member(int peer) {
    return members.get(peer);
  }

  /** The rank in the communicator of a member of the roster, or -1 if it has none. */
  public int rankOf(int member) {
    return member < size() && members.get(member) == member ? member : members.indexOf(member);
  }

  public int left() {
    return (rank + size() - 1) % size();
  }

  public int right() {
    return (rank + 1) % size();
  }

  /**
   * The other ranks, from the far side of the ring inwards. In this order, a rank has passed on the
   * leader's message to those behind it before it reads its own, and so before it can leave.
   */
  public List<Integer> farthestFirst() {
    return IntStream.range(0, size())
        .filter(peer -> peer != rank)
        .boxed()
        .sorted(Comparator.comparingInt(peer -> -distance(rank, peer, size())))
        .toList();
  }

  /** The fewest steps from one rank to another round a ring. */
  public static int distance(int from, int to, int size) {
    int steps = Math.abs(from - to);
    return Math.min(steps, size - steps);
  }
}
