package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Topology.SEGMENT;
import static io.nuvec.distributed.internal.collective.Topology.SMALL;
import static io.nuvec.distributed.internal.engine.Exchange.AT_ONCE;

import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.memory.Memory;
import org.jspecify.annotations.Nullable;

/**
 * Takes each of this rank's parts to the rank that it is for: the step that gather, scatter and
 * all-to-all share. Where all ranks are linked, that is one step, and each byte travels once.
 * Elsewhere the parts go through a {@link Relay}.
 *
 * <p>The caller lays out {@link #sent} and {@link #received}, on whose lengths the ranks must
 * already agree, or be about to by their headers.
 */
final class Delivery implements Collectives.Pooled {
  final Parts sent;
  final Parts received;

  private final Exchange exchange;
  private final Topology topology;
  private final int rank;
  private final int size;
  private final @Nullable Relay relay;

  Delivery(Collectives group) {
    exchange = group.exchange;
    topology = group.topology;
    rank = group.wiring.rank();
    size = group.wiring.size();
    sent = new Parts(size);
    received = new Parts(size);
    boolean allLinked = group.topology.graph == Wiring.Graph.MESH || size <= 3;
    relay = allLinked ? null : new Relay(group);
  }

  /** For parts between any pairs of ranks. */
  void amongAll() {
    run((long) size * size, topology.socketsPerAddress);
  }

  /**
   * For parts that all go to one rank, or come from one. A relay can move them in larger pieces,
   * and two ranks gain by both their sockets.
   */
  void amongFew() {
    run(size, 1);
  }

  @Override
  public void release() {
    if (relay != null) {
      relay.close();
    }
  }

  private void run(long mostParts, int linksPerLane) {
    try (sent;
        received) {
      if (relay != null) {
        relay.run(sent, received, mostParts);
        copyOwnPart();
      } else if (sent.longest() <= SMALL && received.longest() <= SMALL) {
        swapSmallParts();
      } else {
        swapLargeParts(linksPerLane);
      }
      exchange.finish();
    }
  }

  private void swapSmallParts() {
    for (int peer : topology.others) {
      if (isInvolved(peer)) {
        exchange.send(
            topology.link(peer, 0),
            sent.memory(peer),
            sent.offset(peer),
            sent.bytes(peer),
            AT_ONCE);
      }
    }
    copyOwnPart();
    for (int peer : topology.others) {
      if (isInvolved(peer)) {
        Memory target = received.memory(peer);
        exchange.receiveSoon(
            topology.link(peer, 0), target, received.offset(peer), received.bytes(peer), AT_ONCE);
      }
    }
  }

  private void swapLargeParts(int linksPerLane) {
    for (int peer : topology.others) {
      if (isInvolved(peer)) {
        post(sent, peer, linksPerLane, /* sending= */ true);
        post(received, peer, linksPerLane, /* sending= */ false);
      }
    }
    copyOwnPart();
  }

  /** Where data goes one way, a bare header goes the other, so that both ends check the call. */
  private boolean isInvolved(int peer) {
    return sent.bytes(peer) > 0 || received.bytes(peer) > 0;
  }

  private void post(Parts parts, int peer, int linksPerLane, boolean sending) {
    topology.stripe(
        peer, linksPerLane, parts.memory(peer), parts.offset(peer), parts.bytes(peer), sending);
  }

  /** A large part is copied in the pauses of the transfers, so that no peer waits for it. */
  private void copyOwnPart() {
    Memory source = sent.memory(rank);
    Memory target = received.memory(rank);
    long bytes = sent.bytes(rank);
    if (target.holdsAt(received.offset(rank) - sent.offset(rank), source)) {
      return;
    }
    for (long at = 0; at < bytes; at += SEGMENT) {
      if (bytes > SMALL) {
        exchange.moveWithoutWaiting();
      }
      long piece = Math.min(SEGMENT, bytes - at);
      source.copyTo(sent.offset(rank) + at, target, received.offset(rank) + at, piece);
    }
  }
}
