package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.monitor.Notice.Status;
import io.nuvec.distributed.internal.util.MemberNames;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Searches stalled ranks for a way from one, through those it waits for, back to itself. */
final class CircularWait {
  private CircularWait() {}

  /** Describes the shortest circle through a rank that is in a send or receive, if there is one. */
  static @Nullable String find(MemberNames names, int rank, Map<Integer, Status> stalled) {
    // A collective waits for all ranks that lag behind it, so one that lags in another is a detour.
    List<Integer> inTransfers =
        stalled.keySet().stream().filter(peer -> !callOf(stalled, peer).isCollective()).toList();
    Map<Integer, Status> waiterOf = new HashMap<>();
    Deque<Status> queue = new ArrayDeque<>();
    Optional.ofNullable(stalled.get(rank)).ifPresent(queue::add);
    while (!queue.isEmpty() && !waiterOf.containsKey(rank)) {
      Status waiter = queue.remove();
      Call call = callOf(stalled, waiter.rank());
      for (int peer : call.isCollective() ? inTransfers : List.of(call.to(), call.from())) {
        Status other = stalled.get(peer);
        if (other != null
            && waitsFor(waiter, call, other)
            && waiterOf.putIfAbsent(peer, waiter) == null) {
          queue.add(other);
        }
      }
    }
    return waiterOf.containsKey(rank) ? describe(names, rank, waiterOf, stalled) : null;
  }

  private static String describe(
      MemberNames names, int rank, Map<Integer, Status> waiterOf, Map<Integer, Status> stalled) {
    Deque<String> parts = new ArrayDeque<>();
    boolean allSendOrReceive = true;
    int at = rank;
    do {
      at = Objects.requireNonNull(waiterOf.get(at)).rank();
      Call call = callOf(stalled, at);
      parts.addFirst(names.of(at) + " is in " + call.numbered());
      allSendOrReceive &=
          !call.isCollective() && (call.to() == Call.NOBODY || call.from() == Call.NOBODY);
    } while (at != rank);
    return "ranks wait for each other: "
        + String.join("; ", parts)
        + (allSendOrReceive
            ? ". To swap or shift data, use sendRecv, which does both at once."
            : "");
  }

  /** Whether the other rank has not yet begun the call that matches the waiter's. */
  private static boolean waitsFor(Status waiter, Call call, Status other) {
    if (call.isCollective()) {
      return other.begun().collectives() < call.number();
    }
    int me = waiter.rank();
    int peer = other.rank();
    return (call.to() == peer && other.begun().receivesFrom(me) < waiter.begun().sendsTo(peer))
        || (call.from() == peer && other.begun().sendsTo(me) < waiter.begun().receivesFrom(peer));
  }

  private static Call callOf(Map<Integer, Status> stalled, int rank) {
    return Objects.requireNonNull(Objects.requireNonNull(stalled.get(rank)).stalledIn());
  }
}
