package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.MemberNames;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Decides that a member has failed: its control connection has ended, or has fallen silent. */
final class FailureDetector {
  /**
   * The wait after a control connection has ended, so that a call whose bytes the peer had sent can
   * finish.
   */
  private static final Duration GRACE = Duration.ofMillis(100);

  private final MemberNames names;
  private final int rank;
  private final ControlNetwork network;
  private final Duration timeout;
  private final Deque<Suspicion> suspicions = new ArrayDeque<>();
  private final Set<Integer> gone = new HashSet<>();

  FailureDetector(MemberNames names, int rank, ControlNetwork network, Duration timeout) {
    this.names = names;
    this.rank = rank;
    this.network = network;
    this.timeout = timeout;
  }

  void suspect(int peer, IOException cause, boolean callsMayBeRunning) {
    gone.add(peer);
    Deadline deadline = Deadline.after(callsMayBeRunning ? GRACE : Duration.ZERO);
    suspicions.add(new Suspicion(Failure.lostLink(names, rank, peer, cause), deadline));
  }

  /** The member has said its last word, so the end of its connections is no news. */
  void clear(int peer) {
    gone.add(peer);
    suspicions.removeIf(suspicion -> suspicion.failure().rank() == peer);
  }

  /** Whether nothing more will come from this member. */
  boolean isGone(int peer) {
    return gone.contains(peer);
  }

  @Nullable Failure findFailure() {
    Integer silent = network.findSilent();
    Suspicion oldest = suspicions.peek();
    if (oldest != null && oldest.deadline().hasPassed()) {
      return suspicions.remove().failure();
    }
    if (silent == null) {
      return null;
    }
    String message =
        ("%s sent no heartbeat to %s for %s: it is frozen or cut off. If it was only"
                + " paused, raise nuvec.distributed.timeout.")
            .formatted(names.of(silent), names.of(rank), Deadline.describe(timeout));
    return new Failure(Failure.Kind.PEER_FAILED, silent, message);
  }

  /** How long the next {@link #findFailure} can wait. */
  long patienceNanos() {
    Suspicion oldest = suspicions.peek();
    return oldest == null
        ? Long.MAX_VALUE
        : TimeUnit.MILLISECONDS.toNanos(oldest.deadline().millisLeftAtLeastOne());
  }

  private record Suspicion(Failure failure, Deadline deadline) {}
}
