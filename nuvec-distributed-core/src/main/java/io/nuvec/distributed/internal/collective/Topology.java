package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.engine.Call.NOBODY;
import static io.nuvec.distributed.internal.engine.Exchange.AT_ONCE;

import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.engine.QueuedLink;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.SharedMemoryLink;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.stream.IntStream;

/**
 * The paths that data can take among the ranks: direct links, the ring and trees.
 *
 * <p>A schedule depends only on the message size, the number of ranks, their hosts, and which of
 * them have direct links. All ranks know those alike, so they choose alike and add in the same
 * order on every run, on any kind of link.
 */
final class Topology {
  /** Up to this many bytes, the number of steps costs more than the number of bytes. */
  static final long SMALL = 32 * 1024;

  /**
   * What a lane moves in one step, and the least that is worth a lane. Both phases of a tile finish
   * while it is in the cache.
   */
  static final long SEGMENT = 2L * Link.PACKET;

  /**
   * A step between hosts. A lane has one step in flight, so this is what fills a link with delay.
   * It is as much as Linux lets a socket have in flight by default.
   */
  private static final long SEGMENT_BETWEEN_HOSTS = 32 * SEGMENT;

  final Wiring.Graph graph;
  final Placement placement;

  /** What a lane moves in one step of a sum. */
  final long segment;

  /** Whether there are two ranks, and they share memory. */
  final boolean sharedPair;

  /**
   * Whether a rank may as well send to each other one. Where some share a host and others do not,
   * that would carry the same bytes there several times.
   */
  final boolean sendsToEach;

  final int linksPerNeighbour;

  /**
   * Two for a pair on TCP, as each dialled the other. Their sums take one of those, in steps twice
   * as long, which moves the same bytes in half the system calls.
   */
  final int socketsPerAddress;

  /** All other ranks, starting with the next, so that not all turn to the same one first. */
  final int[] others;

  final RingPasses ring;
  final Tree tree;
  final Hypercube hypercube;

  private final Exchange exchange;

  Topology(Wiring wiring, Exchange exchange) {
    this.exchange = exchange;
    graph = wiring.graph();
    placement = wiring.placement();
    sendsToEach = graph == Wiring.Graph.MESH && !placement.hasTwoLevels();
    others =
        IntStream.range(1, wiring.size()).map(i -> (wiring.rank() + i) % wiring.size()).toArray();
    QueuedLink[] left = exchange.linksTo(placement.beside(wiring.rank(), -1));
    QueuedLink[] right = exchange.linksTo(placement.beside(wiring.rank(), 1));
    // Two ranks have one way round, on which each link carries both directions at once.
    boolean pair = wiring.size() == 2;
    sharedPair = pair && right[0].sharesMemory();
    if (sharedPair) {
      segment = SharedMemoryLink.BLOCK;
    } else {
      segment = placement.spansHosts() ? SEGMENT_BETWEEN_HOSTS : SEGMENT;
    }
    linksPerNeighbour = pair ? right.length : wiring.linksPerNeighbour();
    socketsPerAddress = linksPerNeighbour > wiring.linksPerNeighbour() ? 2 : 1;
    int lanesPerLink = pair ? 1 : 2;
    ring =
        new RingPasses(
            wiring, exchange, left, right, lanesPerLink * linksPerNeighbour, lanesPerLink);
    tree = new Tree(placement, wiring.rank());
    hypercube = new Hypercube(placement, wiring.rank());
  }

  /** The link to a peer that carries a lane. Lanes share links if the peer has too few. */
  QueuedLink link(int peer, int lane) {
    QueuedLink[] links = exchange.linksTo(peer);
    return links[lane < links.length ? lane : lane % links.length];
  }

  /**
   * Spreads a large message over the links to one peer, of which a lane counts for {@code
   * linksPerLane}.
   */
  void stripe(int peer, int linksPerLane, Memory data, long offset, long bytes, boolean sending) {
    QueuedLink[] links = exchange.linksTo(peer);
    int lanes = Runs.lanes(bytes, SEGMENT, links.length / linksPerLane);
    long run = Runs.size(bytes, lanes);
    for (int lane = 0; lane < lanes; lane++) {
      long start = offset + Runs.start(bytes, run, lane);
      if (sending) {
        exchange.send(links[lane], data, start, Runs.length(bytes, run, lane), AT_ONCE);
      } else {
        exchange.receive(links[lane], data, start, Runs.length(bytes, run, lane), AT_ONCE);
      }
    }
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
