package io.nuvec.distributed.internal.membership;

import io.nuvec.distributed.internal.collective.Call;
import io.nuvec.distributed.internal.collective.CallLog;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.membership.Notice.Status;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds, from what stalled ranks report, the calls that can never finish. A header shows a mismatch
 * only if it is read, and different calls may each wait on a link that the other never writes.
 */
final class Diagnosis {
  /** Reports arrive at different times, so a circle counts only once all of it has stood still. */
  private static final Duration SETTLED = Duration.ofSeconds(1);

  private static final int MOST_LISTED = 16;

  private final int rank;
  private final int size;
  private final CallLog calls;
  private final Map<Integer, Report> reports = new ConcurrentHashMap<>();

  Diagnosis(int rank, int size, CallLog calls) {
    this.rank = rank;
    this.size = size;
    this.calls = calls;
  }

  static String difference(int rank, Call call, int otherRank, Call otherCall) {
    if (otherRank < rank) {
      return difference(otherRank, otherCall, rank, call);
    }
    if (call.isCollective() && otherCall.isCollective() && call.number() == otherCall.number()) {
      return "call %d differs between ranks: rank %d called %s, rank %d called %s"
          .formatted(call.number(), rank, call, otherRank, otherCall);
    }
    return "calls differ between ranks: rank %d made %s, rank %d made %s"
        .formatted(rank, call.numbered(), otherRank, otherCall.numbered());
  }

  /** False if this or a later status of that rank is already known. */
  boolean record(Status status) {
    Report known = reports.get(status.rank());
    if (known != null && known.status().serial() >= status.serial()) {
      return false;
    }
    reports.put(status.rank(), new Report(status, Deadline.after(SETTLED)));
    return true;
  }

  /** Whether a stalled rank would take this one for late, though it has made the call. */
  boolean owesStatus() {
    long reported = reportedCollectives(rank);
    long begun = calls.begun().collectives();
    return stalledInCollectives().stream()
        .map(status -> Objects.requireNonNull(status.stalledIn()).number())
        .anyMatch(number -> reported < number && number <= begun);
  }

  /** Describes calls that differ or wait for each other, if this rank is party to any. */
  @Nullable String findMismatch() {
    for (Status status : stalledInCollectives()) {
      Call theirs = Objects.requireNonNull(status.stalledIn());
      Call mine = calls.collective(theirs.number());
      if (mine != null && !mine.equals(theirs)) {
        return difference(rank, mine, status.rank(), theirs);
      }
    }
    return findCircle();
  }

  /** Who has not made the call that this rank is in. Safe from any thread. */
  String whoIsLate(Call call, int awaited) {
    if (!call.isCollective()) {
      return "rank " + awaited + " has not made the matching call";
    }
    List<Integer> late =
        IntStream.range(0, size)
            .filter(peer -> peer != rank && reportedCollectives(peer) < call.number())
            .boxed()
            .toList();
    if (late.isEmpty()) {
      return "every rank has made the call, but nothing moves on the link to rank " + awaited;
    }
    String listed =
        late.stream().limit(MOST_LISTED).map(String::valueOf).collect(Collectors.joining(", "));
    String more = late.size() > MOST_LISTED ? " and " + (late.size() - MOST_LISTED) + " more" : "";
    return (late.size() == 1 ? "rank " + listed + " has" : "ranks " + listed + more + " have")
        + " not made the call";
  }

  private long reportedCollectives(int peer) {
    Report report = reports.get(peer);
    return report == null ? 0 : report.status().begun().collectives();
  }

  private List<Status> stalledInCollectives() {
    return reports.values().stream()
        .map(Report::status)
        .filter(status -> status.stalledIn() != null && status.stalledIn().isCollective())
        .toList();
  }

  /**
   * Searches breadth first for a way from this rank, through those it waits for, back to itself.
   */
  private @Nullable String findCircle() {
    List<Status> stalled =
        reports.values().stream()
            .filter(report -> report.settled().hasPassed())
            .map(Report::status)
            .filter(status -> status.stalledIn() != null)
            .toList();
    Map<Integer, Status> waiterOf = new HashMap<>();
    Deque<Status> queue = new ArrayDeque<>();
    stalled.stream().filter(status -> status.rank() == rank).forEach(queue::add);
    while (!queue.isEmpty() && !waiterOf.containsKey(rank)) {
      Status waiter = queue.remove();
      for (Status other : stalled) {
        if (waitsFor(waiter, other) && waiterOf.putIfAbsent(other.rank(), waiter) == null) {
          queue.add(other);
        }
      }
    }
    return waiterOf.containsKey(rank) ? describeCircle(waiterOf) : null;
  }

  private String describeCircle(Map<Integer, Status> waiterOf) {
    Deque<String> parts = new ArrayDeque<>();
    int at = rank;
    do {
      Status waiter = Objects.requireNonNull(waiterOf.get(at));
      at = waiter.rank();
      parts.addFirst(
          "rank " + at + " is in " + Objects.requireNonNull(waiter.stalledIn()).numbered());
    } while (at != rank);
    return "ranks wait for each other: " + String.join("; ", parts);
  }

  /** Whether the other rank has not yet begun the call that matches the waiter's. */
  private static boolean waitsFor(Status waiter, Status other) {
    Call call = Objects.requireNonNull(waiter.stalledIn());
    if (call.isCollective()) {
      return other.begun().collectives() < call.number();
    }
    int me = waiter.rank();
    int peer = other.rank();
    return (call.to() == peer && other.begun().receivesFrom(me) < waiter.begun().sendsTo(peer))
        || (call.from() == peer && other.begun().sendsTo(me) < waiter.begun().receivesFrom(peer));
  }

  private record Report(Status status, Deadline settled) {}
}
