package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Exchange.AT_ONCE;
import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;

import io.nuvec.distributed.internal.memory.Memory;

/** Spreads a large message over the links to one peer. */
final class Stripes {
  private final Exchange exchange;
  private final int linksPerLane;

  /** Of every {@code linksPerLane} links to a peer, one is used. */
  Stripes(Exchange exchange, int linksPerLane) {
    this.exchange = exchange;
    this.linksPerLane = linksPerLane;
  }

  void post(int peer, Memory data, long offset, long bytes, boolean sending) {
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
}
