package io.nuvec.distributed.internal.collective;

/** This rank's place in a tree over all ranks. One instance is laid out anew for each call. */
final class Tree {
  private final int rank;
  private final int size;
  private final int[] children = new int[Integer.SIZE];
  private int childCount;
  private int parent;
  private int root;

  Tree(int rank, int size) {
    this.rank = rank;
    this.size = size;
  }

  /** The fewest steps, where every pair of ranks has a link. */
  Tree binomial(int root) {
    int place = start(root);
    int span = place == 0 ? 2 * Integer.highestOneBit(size) : Integer.lowestOneBit(place);
    if (place != 0) {
      parent = rankAt(place - span);
    }
    for (int distance = span / 2; distance > 0; distance /= 2) {
      if (place + distance < size) {
        addChild(place + distance);
      }
    }
    return this;
  }

  /** The fewest steps between neighbours alone: half the ring on either side of the root. */
  Tree twoArms(int root) {
    return arms(root, size / 2);
  }

  /** The most bandwidth, as no rank sends twice: one arm all the way round. */
  Tree chain(int root) {
    return arms(root, size - 1);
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

  private Tree arms(int root, int endOfRightArm) {
    int place = start(root);
    if (place != 0) {
      parent = rankAt(place <= endOfRightArm ? place - 1 : place + 1);
    }
    if (place < endOfRightArm) {
      addChild(place + 1);
    }
    int leftward = (place == 0 ? size : place) - 1;
    if (leftward > endOfRightArm) {
      addChild(leftward);
    }
    return this;
  }

  /** Returns how far to the right of the root this rank is. */
  private int start(int root) {
    this.root = root;
    parent = Call.NOBODY;
    childCount = 0;
    return Math.floorMod(rank - root, size);
  }

  private void addChild(int place) {
    children[childCount++] = rankAt(place);
  }

  private int rankAt(int place) {
    return (root + place) % size;
  }
}
