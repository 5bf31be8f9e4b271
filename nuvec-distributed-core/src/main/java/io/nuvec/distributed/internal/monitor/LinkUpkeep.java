package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.RunningClock;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Keeps every data link in use, and finds one that has broken or fallen silent while the heartbeats
 * beside it still pass.
 *
 * <p>Only the holder of the gate may touch a link. So the node's thread tends the links between
 * calls, and during a call it asks the calling thread to.
 */
final class LinkUpkeep {
  /** However many messages wake the node, the links are looked at no more often than this. */
  private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(100);

  private static final byte[] BUSY = new Notice.Busy().encode();

  private final int rank;
  private final CallGate gate;
  private final Exchange exchange;
  private final Channel channel;
  private final Departures departures;
  private final Duration timeout;
  private final Tended[] links;
  private volatile boolean due;
  private volatile boolean keepAliveIsDue;
  private final RunningClock clock;
  private Deadline nextLook = Deadline.after(SHORTEST_INTERVAL);

  LinkUpkeep(
      Wiring wiring,
      CallGate gate,
      Exchange exchange,
      Channel channel,
      Departures departures,
      Duration timeout) {
    this.gate = gate;
    this.exchange = exchange;
    this.channel = channel;
    this.departures = departures;
    this.timeout = timeout;
    rank = wiring.rank();
    clock = new RunningClock(channel.silenceLimitNanos() - timeout.toNanos());
    links =
        wiring.linksByPeer().entrySet().stream()
            .flatMap(peer -> peer.getValue().stream().map(link -> new Tended(peer.getKey(), link)))
            .toArray(Tended[]::new);
  }

  /** For the node's thread. Returns the failure of a link that nothing else has come to explain. */
  @Nullable Failure step(boolean beat, boolean atOnce) {

    if (beat && keepAliveIsDue) {
      // The calling thread is held up, perhaps in a debugger. That says nothing about the links.
      channel.spread(BUSY, rank);
    }
    if (beat) {
      keepAliveIsDue = true;
      checkCables();
    }
    if (beat || atOnce || nextLook.hasPassed()) {
      nextLook = Deadline.after(SHORTEST_INTERVAL);
      ask();
    }
    return findFailure();
  }

  boolean suspectsALink() {
    return Arrays.stream(links).anyMatch(this::isSuspect);
  }

  /** For the thread that holds the gate. */
  void tendIfDue() {
    if (due) {
      tend();
    }
  }

  /** The peer cannot send on its links just now, so their silence starts afresh. */
  void peerIsBusy(int peer) {
    for (Tended tended : links) {
      if (tended.peer == peer) {
        tended.peerWasBusy = true;
      }
    }
  }

  /** A connection reports its reset once, and only a bare end after that. */
  IOException firstFaultOr(int peer, IOException cause) {
    for (Tended tended : links) {
      Fault fault = tended.fault;
      if (tended.peer == peer && fault != null && cause instanceof EOFException) {
        return fault.cause();
      }
    }
    return cause;
  }

  private void checkCables() {
    for (Tended tended : links) {
      try {
        tended.link.checkCable();
      } catch (IOException e) {
        tended.broke(e);
      }
    }
  }

  private void ask() {
    if (gate.borrow()) {
      try {
        tend();
      } finally {
        gate.leave();
      }
    } else {
      due = true;
      exchange.nudge();
    }
  }

  private void tend() {
    due = false;
    boolean keepAlive = keepAliveIsDue;
    if (keepAlive) {
      keepAliveIsDue = false;
    }
    long now = clock.read();
    for (Tended tended : links) {
      if (tended.fault == null) {
        tend(tended, keepAlive, now);
      }
    }
  }

  private void tend(Tended tended, boolean keepAlive, long now) {
    Link.Pulse pulse = keepAlive ? Link.Pulse.KEEP_ALIVE : Link.Pulse.NONE;
    try {
      boolean heard = tended.link.tend(departures.includes(tended.peer) ? Link.Pulse.LAST : pulse);
      if (heard || tended.peerWasBusy) {
        tended.peerWasBusy = false;
        tended.lastHeard = now;
      }
    } catch (IOException e) {
      tended.broke(e);
    }
    tended.silent = now - tended.lastHeard > channel.silenceLimitNanos();
  }

  private @Nullable Failure findFailure() {
    for (Tended tended : links) {
      Fault fault = tended.fault;
      if (fault == null) {
        // If its heartbeats are missing too, the peer is at fault, and the node will say so.
        if (tended.silent && channel.hearsFrom(tended.peer)) {
          return Failure.lostLink(channel.names(), rank, tended.peer, silence());
        }
      } else if (isSuspect(tended) && fault.explainedBy().hasPassed()) {
        return Failure.lostLink(channel.names(), rank, tended.peer, fault.cause());
      }
    }
    return null;
  }

  /** The end of a link to a rank that has left is no fault. */
  private boolean isSuspect(Tended tended) {
    return tended.fault != null && !departures.includes(tended.peer);
  }

  private IOException silence() {
    return new SocketTimeoutException(
        ("nothing arrived on their data connection for %s, although heartbeats did. Look for a"
                + " firewall or NAT that drops it, or an MTU that is larger than the path's")
            .formatted(Deadline.describe(timeout)));
  }

  /** {@code explainedBy} gives a notice or the node's detector time to name the real cause. */
  private record Fault(IOException cause, Deadline explainedBy) {}

  private static final class Tended {
    final int peer;
    final Link link;
    long lastHeard;
    volatile boolean silent;
    volatile boolean peerWasBusy;
    volatile @Nullable Fault fault;

    Tended(int peer, Link link) {
      this.peer = peer;
      this.link = link;
    }

    void broke(IOException cause) {
      if (fault == null) {
        fault = new Fault(cause, Deadline.after(PeerMonitor.NOTICE_GRACE));
      }
    }
  }
}
