package io.nuvec.distributed.internal.elastic;

import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Deadline;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Ends a generation that is still up when the store has a later one. */
final class Succession {
  /** The goodbye of a member that has left may arrive after the roster without it. */
  private static final Duration GOODBYE_GRACE = Duration.ofSeconds(1);

  private final Generation generation;
  private final Communicator group;
  private final Duration callTimeout;

  // Guarded by this.
  private final Map<Object, Runnable> deferrals = new HashMap<>();
  private @Nullable Deadline cutBy;
  private long successor;

  private @Nullable Deadline goodbyesBy;

  Succession(Generation generation, Communicator group, Duration callTimeout) {
    this.generation = generation;
    this.group = group;
    this.callTimeout = callTimeout;
  }

  /** See {@link LinkedGeneration#deferChange}. */
  Runnable defer(Runnable onPending) {
    Object key = new Object();
    boolean pending;
    synchronized (this) {
      deferrals.put(key, onPending);
      pending = cutBy != null;
    }
    if (pending) {
      onPending.run();
    }
    return () -> {
      synchronized (this) {
        deferrals.remove(key);
      }
      cutIfDue();
    };
  }

  /** Called again and again, on the driver's thread. */
  void follow(Generation newest) {
    if (newest.session() == generation.session() || !group.isUp()) {
      return;
    }
    if (!newest.includes(generation.members().get(group.rank()))) {
      fail(group.rank(), newest);
    } else if (newest.members().containsAll(generation.members())) {
      announce(newest.number()).forEach(Runnable::run);
      cutIfDue();
    } else if (goodbyesBy == null) {
      goodbyesBy = Deadline.after(GOODBYE_GRACE);
    } else if (goodbyesBy.hasPassed()) {
      group.health().peers().stream()
          .filter(peer -> peer.state() != PeerState.LEFT)
          .filter(peer -> !newest.includes(generation.members().get(peer.rank())))
          .findFirst()
          .ifPresent(peer -> fail(peer.rank(), newest));
    }
  }

  /** Returns those who have yet to hear of the change. */
  private synchronized List<Runnable> announce(long number) {
    if (cutBy != null) {
      return List.of();
    }
    cutBy = Deadline.after(callTimeout);
    successor = number;
    return List.copyOf(deferrals.values());
  }

  private void cutIfDue() {
    long number;
    synchronized (this) {
      if (cutBy == null || !(deferrals.isEmpty() || cutBy.hasPassed())) {
        return;
      }
      number = successor;
    }
    group.supersede(
        ("generation %s has ended in good order, as generation %s takes new members in. Take that"
                + " from current(wait) or init(), and bring the ranks in step.")
            .formatted(generation.number(), number));
  }

  private void fail(int rank, Generation newest) {
    group.abort(
        rank,
        "rank %s (%s) is not in generation %s: other members could not reach it"
            .formatted(rank, generation.members().get(rank), newest.number()));
  }
}
