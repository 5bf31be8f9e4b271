package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.link.Link;
import java.util.ArrayList;
import java.util.List;

/** Tells each link that can lose a message how many its peer has sent. For the node's thread. */
final class SentCounts {
  private final Wiring wiring;
  private final Channel channel;
  private final long[] lastSerial;
  private List<Notice.Sent.Count> reported = List.of();

  SentCounts(Wiring wiring, Channel channel) {
    this.wiring = wiring;
    this.channel = channel;
    lastSerial = new long[wiring.size()];
  }

  /** Spreads this rank's counts, if they have changed. */
  void report() {
    List<Notice.Sent.Count> counts = new ArrayList<>();
    wiring
        .linksByPeer()
        .forEach(
            (peer, links) -> {
              for (int i = 0; i < links.size(); i++) {
                if (links.get(i).messagesSent() > 0) {
                  counts.add(new Notice.Sent.Count(peer, i, links.get(i).messagesSent()));
                }
              }
            });
    if (!counts.equals(reported)) {
      reported = counts;
      int rank = wiring.rank();
      channel.spread(new Notice.Sent(rank, ++lastSerial[rank], counts).encode(), rank);
    }
  }

  /** Returns whether it is news, and so to be passed on. */
  boolean heard(Notice.Sent sent) {
    if (sent.serial() <= lastSerial[sent.rank()]) {
      return false;
    }
    lastSerial[sent.rank()] = sent.serial();
    List<Link> links = wiring.linksTo(sent.rank());
    for (Notice.Sent.Count count : sent.counts()) {
      if (count.peer() == wiring.rank() && count.link() < links.size()) {
        links.get(count.link()).peerHasSent(count.messages());
      }
    }
    return true;
  }
}
