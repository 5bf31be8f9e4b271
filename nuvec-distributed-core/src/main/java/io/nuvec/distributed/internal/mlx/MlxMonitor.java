package io.nuvec.distributed.internal.mlx;

import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.TcpLink;
import io.nuvec.distributed.internal.monitor.Failure;
import io.nuvec.distributed.internal.monitor.LongWaits;
import io.nuvec.distributed.internal.monitor.Monitor;
import io.nuvec.distributed.internal.util.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The monitor on MLX's wire, where the end of a stream is all that tells of a neighbour. Between
 * calls it reads ahead to find one. That takes the group down, but fails only calls that need the
 * link, since a neighbour that exits after its last call looks just the same.
 */
public final class MlxMonitor extends Monitor {
  private static final Duration INTERVAL = Duration.ofMillis(100);

  /** How long the last bytes of a neighbour may wait for their call before the group is down. */
  private static final Duration UNREAD_GRACE = Duration.ofSeconds(1);

  private final Duration callTimeout;
  private final LongWaits longWaits;
  private final Thread thread = newThread(INTERVAL);
  private @Nullable Deadline graceEnds;

  /** Every link must be a {@link TcpLink#bare} one. */
  public MlxMonitor(Wiring wiring, Duration callTimeout, CallStatistics statistics) {
    super(wiring, statistics);
    this.callTimeout = callTimeout;
    longWaits = new LongWaits(callTimeout);
  }

  @Override
  public Duration callTimeout() {
    return callTimeout;
  }

  @Override
  public void checkWait(int peer, long nanos) {
    checkAlive();
    if (nanos >= INTERVAL.toNanos()) {
      for (Ended ended : endedLinks()) {
        if (exchange.hasSendsFor(ended.link())) {
          throw linkBroke(ended.peer(), ended.cause());
        }
      }
    }
    if (nanos >= callTimeout.toNanos()) {
      throw fail(timedOut(callTimeout, whoIsLate(peer)));
    } else if (longWaits.isDue(nanos)) {
      logLongWait(nanos, whoIsLate(peer));
    }
  }

  @Override
  public PeerState stateOf(int peer) {
    return wiring.linksTo(peer).isEmpty() ? PeerState.UNKNOWN : super.stateOf(peer);
  }

  @Override
  protected void onStart() {
    thread.start();
  }

  @Override
  protected void onEnd() {
    LockSupport.unpark(thread);
  }

  @Override
  protected void lookAtPeers() {
    if (downCause() != null || !gate.borrow()) {
      return;
    }
    Failure gone;
    try {
      gone = findGone();
    } finally {
      gate.leave();
    }
    if (gone != null) {
      markDown(gone);
    }
  }

  private static String whoIsLate(int peer) {
    return "rank " + peer + ", or a rank beyond it, is late or frozen";
  }

  private @Nullable Failure findGone() {
    List<Ended> ended = endedLinks();
    if (ended.isEmpty()) {
      return null;
    }
    if (graceEnds == null) {
      graceEnds = Deadline.after(UNREAD_GRACE);
    }
    boolean unread = ended.stream().anyMatch(end -> end.link().hasUnread());
    return unread && !graceEnds.hasPassed()
        ? null
        : Failure.lostLink(names, wiring.rank(), ended.get(0).peer(), ended.get(0).cause());
  }

  private List<Ended> endedLinks() {
    List<Ended> ended = new ArrayList<>();
    for (Map.Entry<Integer, List<Link>> neighbour : wiring.linksByPeer().entrySet()) {
      for (Link link : neighbour.getValue()) {
        IOException cause = ((TcpLink) link).readAhead();
        if (cause != null) {
          ended.add(new Ended(neighbour.getKey(), (TcpLink) link, cause));
        }
      }
    }
    return ended;
  }

  private record Ended(int peer, TcpLink link, IOException cause) {}
}
