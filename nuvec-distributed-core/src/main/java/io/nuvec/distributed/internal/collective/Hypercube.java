package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.engine.Call.NOBODY;

import io.nuvec.distributed.internal.engine.Call;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * One rank's peers in a small call, about log N of them.
 *
 * <p>Each host's ranks form a tree under its first, the <em>leader</em>. The leaders are the
 * corners of a hypercube: each has a partner for every bit of its host's number. A host past the
 * largest power of two is no corner, and hangs under one as that leader's last child.
 */
final class Hypercube {
  /** A wide tree is a shallow one, and ranks of one host reach each other cheaply. */
  private static final int FAN_OUT = 6;

  /** {@link Call#NOBODY} at a corner. */
  final int parent;

  final int[] children;

  /** Nearest host first. Only a corner has any. */
  final int[] partners;

  private final Placement placement;
  private final int rank;
  private final int corners;

  Hypercube(Placement placement, int rank) {
    this.placement = placement;
    this.rank = rank;
    corners = Integer.highestOneBit(placement.hosts());
    parent = parentOf(rank);
    int host = placement.hostOf(rank);
    int firstChild = FAN_OUT * placement.before(rank) + 1;
    IntStream onThisHost =
        IntStream.range(firstChild, Math.min(firstChild + FAN_OUT, placement.ranksOn(host)))
            .map(index -> placement.rankOn(host, index));
    boolean hasExtraHost = parent == NOBODY && host + corners < placement.hosts();
    children =
        hasExtraHost
            ? IntStream.concat(onThisHost, IntStream.of(leaderOf(host + corners))).toArray()
            : onThisHost.toArray();
    partners = new int[parent == NOBODY ? Integer.numberOfTrailingZeros(corners) : 0];
    Arrays.setAll(partners, bit -> leaderOf(host ^ (1 << bit)));
  }

  /** Every rank that this one needs a link to. */
  IntStream peers() {
    IntStream above = parent == NOBODY ? Arrays.stream(partners) : IntStream.of(parent);
    return IntStream.concat(above, Arrays.stream(children));
  }

  /** Lays out this rank's part of a tree from the root to all ranks, other hosts first. */
  void spread(int root, Tree tree) {
    int source = NOBODY;
    int onPath = root;
    while (onPath != rank && parentOf(onPath) != NOBODY) {
      source = onPath;
      onPath = parentOf(onPath);
    }
    int bitsApart = 0;
    if (onPath != rank && parent != NOBODY) {
      source = parent;
    } else if (onPath != rank) {
      int difference = placement.hostOf(rank) ^ placement.hostOf(onPath);
      bitsApart = Integer.SIZE - Integer.numberOfLeadingZeros(difference);
      source = partners[bitsApart - 1];
    }
    tree.startUnder(source);
    if (parent != source && parent != NOBODY) {
      tree.addChild(parent);
    }
    for (int bit = bitsApart; bit < partners.length; bit++) {
      tree.addChild(partners[bit]);
    }
    for (int i = children.length - 1; i >= 0; i--) {
      if (children[i] != source) {
        tree.addChild(children[i]);
      }
    }
  }

  /** The peer through which another rank is reached: down, else up, else across the lowest bit. */
  int towards(int target) {
    int onPath = target;
    while (parentOf(onPath) != NOBODY) {
      if (parentOf(onPath) == rank) {
        return onPath;
      }
      onPath = parentOf(onPath);
    }
    int difference = placement.hostOf(rank) ^ placement.hostOf(onPath);
    return parent != NOBODY ? parent : partners[Integer.numberOfTrailingZeros(difference)];
  }

  /** A bound on the pairs of ranks whose way {@link #towards} each other takes any one link. */
  long mostPairsOnALink() {
    long under = 0;
    for (int host = 0; host < corners; host++) {
      int extra = host + corners < placement.hosts() ? placement.ranksOn(host + corners) : 0;
      under = Math.max(under, placement.ranksOn(host) + extra);
    }
    long size = placement.size();
    return Math.min(size * size / 4, Math.max(under * size, under * under * corners / 2));
  }

  private int parentOf(int child) {
    int host = placement.hostOf(child);
    int index = placement.before(child);
    if (index > 0) {
      return placement.rankOn(host, (index - 1) / FAN_OUT);
    }
    return host < corners ? NOBODY : leaderOf(host - corners);
  }

  private int leaderOf(int host) {
    return placement.rankOn(host, 0);
  }
}
