package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.internal.engine.Call;

/** This rank's place in a tree over all ranks. One instance is laid out anew for each call. */
final class Tree {
  private final Placement placement;
  private final int rank;
  private final int size;
  private final int[] children = new int[Integer.SIZE];
  private int childCount;
  private int parent;

  Tree(Placement placement, int rank) {
    this.placement = placement;
    this.rank = rank;
    size = placement.size();
  }

  /** The tree that suits a message between the root and all others, for bandwidth or few steps. */
  Tree spanning(Topology topology, int root, boolean large) {
    if (large) {
      return chain(root);
    } else if (topology.graph == Wiring.Graph.RING) {
      return twoArms(root);
    } else if (topology.sendsToEach) {
      return binomial(root);
    }
    topology.hypercube.spread(root, this);
    return this;
  }

  /** The fewest steps, where every pair of ranks has a link. */
  Tree binomial(int root) {
    int distance = distanceFrom(root);
    int span = distance == 0 ? 2 * Integer.highestOneBit(size) : Integer.lowestOneBit(distance);
    startUnder(distance == 0 ? Call.NOBODY : placement.beside(rank, -span));
    for (int further = span / 2; further > 0; further /= 2) {
      if (distance + further < size) {
        addChild(placement.beside(rank, further));
      }
    }
    return this;
  }

  /** The fewest steps between neighbours alone: half the ring on either side of the root. */
  Tree twoArms(int root) {
    return arms(root, size / 2);
  }

  /**
   * The most bandwidth, as no host sends twice: one arm round the ring, and one back through the
   * ranks before the root on its own host.
   */
  Tree chain(int root) {
    return arms(root, size - 1 - placement.before(root));
  }

  /** {@link Call#NOBODY} at the root. */
  int parent() {
    return parent;
  }

  int childCount() {
    return childCount;
  }

  int child(int index) {
    return children[index];
  }

  void startUnder(int parent) {
    this.parent = parent;
    childCount = 0;
  }

  void addChild(int child) {
    children[childCount++] = child;
  }

  private Tree arms(int root, int endOfRightArm) {
    int distance = distanceFrom(root);
    int towardsRoot = distance <= endOfRightArm ? -1 : 1;
    startUnder(distance == 0 ? Call.NOBODY : placement.beside(rank, towardsRoot));
    if (distance < endOfRightArm) {
      addChild(placement.beside(rank, 1));
    }
    if ((distance == 0 ? size : distance) - 1 > endOfRightArm) {
      addChild(placement.beside(rank, -1));
    }
    return this;
  }

  /** How many places to the right of the root this rank is. */
  private int distanceFrom(int root) {
    return Math.floorMod(placement.placeOf(rank) - placement.placeOf(root), size);
  }
}
