package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.engine.CallCounts;
import io.nuvec.distributed.internal.engine.CallCounts.Tally;
import io.nuvec.distributed.internal.engine.CallLog;
import io.nuvec.distributed.internal.monitor.Notice.Goodbye;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.MemberNames;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The ranks that have said goodbye, in order, and what that means for this rank's calls. */
final class Departures {
  private final MemberNames names;
  private final int rank;
  private final CallLog calls;
  private final Duration patience;
  private final List<Departure> departures = new CopyOnWriteArrayList<>();
  private final Set<Integer> leavers = ConcurrentHashMap.newKeySet();

  /**
   * If this rank has not caught up with a leaver within {@code patience}, the group is down anyway.
   */
  Departures(MemberNames names, int rank, CallLog calls, Duration patience) {
    this.names = names;
    this.rank = rank;
    this.calls = calls;
    this.patience = patience;
  }

  /** False if that rank's goodbye is already known. */
  boolean add(Goodbye goodbye) {
    return leavers.add(goodbye.rank())
        && departures.add(new Departure(goodbye, Deadline.after(patience)));
  }

  boolean includes(int peer) {
    return !departures.isEmpty() && leavers.contains(peer);
  }

  /** Why a call that this rank has begun cannot finish, if a leaver never made it. */
  @Nullable Failure blockingCall() {
    if (departures.isEmpty()) {
      return null;
    }
    CallCounts begun = calls.begun();
    for (Departure departure : departures) {
      int peer = departure.goodbye().rank();
      Tally theirs = departure.goodbye().finished();
      if (begun.collectives() > theirs.collectives()
          || begun.receives(peer) > theirs.sendsTo(rank)
          || (begun.sends(peer) > theirs.receivesFrom(rank)
              && begun.sends(peer) > calls.finished().sends(peer))) {
        return originOf(departure).toFailure(names);
      }
    }
    return null;
  }

  /** The first leaver, once this rank has finished every call that it shares with any of them. */
  @Nullable Failure caughtUpWith() {
    return !departures.isEmpty() && departures.stream().allMatch(this::isCaughtUpWith)
        ? departures.get(0).toFailure(names)
        : null;
  }

  /** A rank that left only because another had is not the one to blame. */
  private Departure originOf(Departure departure) {
    return departures.stream()
        .filter(other -> other.goodbye().rank() == departure.goodbye().origin())
        .findFirst()
        .orElse(departure);
  }

  private boolean isCaughtUpWith(Departure departure) {
    int peer = departure.goodbye().rank();
    Tally theirs = departure.goodbye().finished();
    CallCounts finished = calls.finished();
    return departure.deadline().hasPassed()
        || (finished.collectives() >= theirs.collectives()
            && finished.receives(peer) >= theirs.sendsTo(rank)
            && finished.sends(peer) >= theirs.receivesFrom(rank));
  }

  private record Departure(Goodbye goodbye, Deadline deadline) {
    Failure toFailure(MemberNames names) {
      String message =
          "%s left the group after call %d (%s)"
              .formatted(
                  names.of(goodbye.rank()), goodbye.finished().collectives(), goodbye.reason());
      return new Failure(Failure.Kind.PEER_LEFT, goodbye.rank(), message);
    }
  }
}
