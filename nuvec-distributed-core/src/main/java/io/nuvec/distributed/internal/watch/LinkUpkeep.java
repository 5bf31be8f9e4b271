package io.nuvec.distributed.internal.watch;

import io.nuvec.distributed.internal.collective.Exchange;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.control.WireVersion;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.node.Channel;
import io.nuvec.distributed.internal.node.Failure;
import io.nuvec.distributed.internal.node.Notice;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps every data link in use, and finds one that has broken or fallen silent while the heartbeats
 * beside it still pass. Wire version 1 has no bytes for this.
 *
 * <p>Only the holder of the gate may touch a link. So the node's thread tends the links between
 * calls, and during a call it asks the calling thread to.
 */
final class LinkUpkeep {
  private static final long LONGEST_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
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
  private long lastAsked = System.nanoTime();
  private long lastTended = lastAsked;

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
    links =
        wiring.linksByPeer().entrySet().stream()
            .filter(peer -> wiring.version() > WireVersion.FIRST)
            .flatMap(peer -> peer.getValue().stream().map(link -> new Tended(peer.getKey(), link)))
            .toArray(Tended[]::new);
  }

  /** For the node's thread. Returns the failure of a link that nothing else has come to explain. */
  @Nullable Failure step(boolean beat, boolean now) {
    if (links.length == 0) {
      return null;
    }
    if (beat && keepAliveIsDue) {
      // The calling thread is held up, perhaps in a debugger. That says nothing about the links.
      channel.spread(BUSY, rank);
    }
    if (beat) {
      keepAliveIsDue = true;
    }
    if (beat || now || System.nanoTime() - lastAsked >= LONGEST_INTERVAL_NANOS / 2) {
      lastAsked = System.nanoTime();
      ask();
    }
    return findFailure();
  }

  /** For the thread that holds the gate. */
  void tendIfDue() {
    if (due) {
      tend();
    }
  }

  /** The peer cannot send on its links just now, so their silence starts afresh. */
  void excuse(int peer) {
    for (Tended tended : links) {
      if (tended.peer == peer) {
        tended.excused = true;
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
    long now = System.nanoTime();
    // Time that this process spent stopped is not held against the others, which may have been too.
    long elapsed = Math.min(now - lastTended, 2 * channel.beatNanos());
    lastTended = now;
    for (Tended tended : links) {
      if (tended.fault == null) {
        tend(tended, keepAlive, elapsed);
      }
    }
  }

  private void tend(Tended tended, boolean keepAlive, long elapsedNanos) {
    Link.Pulse pulse = keepAlive ? Link.Pulse.KEEP_ALIVE : Link.Pulse.NONE;
    try {
      boolean heard = tended.link.tend(departures.includes(tended.peer) ? Link.Pulse.LAST : pulse);
      if (heard || tended.excused) {
        tended.excused = false;
        tended.silentNanos = 0;
      } else {
        tended.silentNanos += elapsedNanos;
      }
    } catch (IOException e) {
      tended.fault = new Fault(e, /* ended= */ true, Deadline.after(PeerWatch.NOTICE_GRACE));
    }
    if (tended.silentNanos > channel.silenceLimitNanos()) {
      tended.fault =
          new Fault(silence(), /* ended= */ false, Deadline.after(PeerWatch.NOTICE_GRACE));
    }
  }

  private @Nullable Failure findFailure() {
    for (Tended tended : links) {
      Fault fault = tended.fault;
      if (fault != null
          && fault.explainedBy().hasPassed()
          && !(fault.ended() && departures.includes(tended.peer))) {
        return Failure.lostLink(rank, tended.peer, fault.cause());
      }
    }
    return null;
  }

  private IOException silence() {
    return new SocketTimeoutException(
        ("nothing arrived on their data connection for %s, although heartbeats did. Look for a"
                + " firewall or NAT that drops it, or an MTU that is larger than the path's")
            .formatted(Deadline.describe(timeout)));
  }

  /** {@code explainedBy} gives a notice or the node's detector time to name the real cause. */
  private record Fault(IOException cause, boolean ended, Deadline explainedBy) {}

  private static final class Tended {
    final int peer;
    final Link link;
    long silentNanos;
    volatile boolean excused;
    volatile @Nullable Fault fault;

    Tended(int peer, Link link) {
      this.peer = peer;
      this.link = link;
    }
  }
}
