package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Call.NOBODY;

import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.memory.Memory;

/**
 * The paths that data can take among the ranks: direct links, the ring and trees.
 *
 * <p>A schedule depends only on the message size, the number of ranks, and which ranks have direct
 * links. All ranks know those alike, so they choose alike and add in the same order on every run,
 * on any kind of link.
 */
final class Topology {
  /** Up to this many bytes, the number of steps costs more than the number of bytes. */
  static final long SMALL = 32 * 1024;

  /**
   * What a lane moves in one step, and the least that is worth a lane. Both phases of a tile finish
   * while it is in the cache.
   */
  static final long SEGMENT = 2L * Link.PACKET;

  /** Whether every pair of ranks has a link; otherwise only neighbours have. */
  final boolean mesh;

  final int linksPerNeighbour;

  /**
   * Two for a pair on TCP, as each dialled the other. Their sums take one of those, in steps twice
   * as long, which moves the same bytes in half the system calls.
   */
  final int socketsPerAddress;

  final RingPasses ring;
  final Tree tree;

  private final Exchange exchange;

  Topology(Wiring wiring, Exchange exchange) {
    this.exchange = exchange;
    mesh = wiring.mesh();
    QueuedLink[] left = exchange.linksTo(wiring.left());
    QueuedLink[] right = exchange.linksTo(wiring.right());
    // Two ranks have one way round, on which each link carries both directions at once.
    boolean pair = wiring.size() == 2;
    linksPerNeighbour = pair ? right.length : wiring.linksPerNeighbour();
    socketsPerAddress = linksPerNeighbour > wiring.linksPerNeighbour() ? 2 : 1;
    int lanesPerLink = pair ? 1 : 2;
    ring =
        new RingPasses(
            wiring, exchange, left, right, lanesPerLink * linksPerNeighbour, lanesPerLink);
    tree = new Tree(wiring.rank(), wiring.size());
  }

  /** The link to a peer that carries a lane. Lanes share links if the peer has too few. */
  QueuedLink link(int peer, int lane) {
    QueuedLink[] links = exchange.linksTo(peer);
    return links[lane < links.length ? lane : lane % links.length];
  }

  /**
   * Posts a receive from this rank's parent in the tree, and sends that follow it to each child.
   */
  void passDown(int lane, Memory data, long offset, long bytes, long leader) {
    long arrival =
        tree.parent() == NOBODY
            ? leader
            : exchange.receive(link(tree.parent(), lane), data, offset, bytes, leader);
    for (int i = 0; i < tree.childCount(); i++) {
      exchange.send(link(tree.child(i), lane), data, offset, bytes, arrival);
    }
  }
}
