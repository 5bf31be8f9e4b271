package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.engine.CallLog;
import io.nuvec.distributed.internal.monitor.Notice.Status;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.MemberNames;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds, from what stalled ranks report, the calls that can never finish. A header shows a mismatch
 * only if it is read, and different calls may each wait on a link that the other never writes. It
 * looks again only when something has changed, so a long wait costs nothing.
 */
final class Diagnosis {
  /** Reports arrive at different times, so a circle counts only once all of it has stood still. */
  private static final Duration SETTLED = Duration.ofSeconds(1);

  private final MemberNames names;
  private final int rank;
  private final int size;
  private final CallLog calls;
  private final Inquiry inquiry;
  private final Map<Integer, Status> latest = new ConcurrentHashMap<>();
  private final Map<Integer, Status> inTransfers = new HashMap<>();

  /**
   * Collectives that other ranks are stalled in, until this rank has begun its own of that number.
   */
  private final Map<Integer, Call> uncompared = new HashMap<>();

  /** The numbers of collectives whose ranks want to know who has made them. */
  private final NavigableSet<Long> asked = new TreeSet<>();

  private final Deque<Settling> settling = new ArrayDeque<>();
  private final Map<Integer, Status> settled = new HashMap<>();
  private long toldToAll;

  Diagnosis(MemberNames names, int rank, int size, CallLog calls, Inquiry inquiry) {
    this.inquiry = inquiry;
    this.names = names;
    this.rank = rank;
    this.size = size;
    this.calls = calls;
  }

  static String difference(MemberNames names, int rank, Call call, int otherRank, Call otherCall) {
    if (otherRank < rank) {
      return difference(names, otherRank, otherCall, rank, call);
    }
    if (call.isCollective() && otherCall.isCollective() && call.number() == otherCall.number()) {
      return "call %d differs between ranks: %s called %s, %s called %s"
          .formatted(call.number(), names.of(rank), call, names.of(otherRank), otherCall);
    }
    return "calls differ between ranks: %s made %s, %s made %s"
        .formatted(names.of(rank), call.numbered(), names.of(otherRank), otherCall.numbered());
  }

  /** False if this or a later status of that rank is already known. */
  boolean record(Status status) {
    int peer = status.rank();
    Status known = latest.get(peer);
    if (known != null && known.serial() >= status.serial()) {
      return false;
    }
    latest.put(peer, status);
    settled.remove(peer);
    inTransfers.remove(peer);
    uncompared.remove(peer);
    if (peer == rank && status.forAll()) {
      toldToAll = status.begun().collectives();
    }
    Call call = status.stalledIn();
    if (call != null) {
      settling.add(new Settling(status, Deadline.after(SETTLED)));
      if (call.isCollective()) {
        uncompared.put(peer, call);
      } else {
        inTransfers.put(peer, status);
      }
      if (call.isCollective() && status.forAll()) {
        asked.add(call.number());
      }
    }
    return true;
  }

  /** Whether some rank stands still in a send or receive, without which there can be no circle. */
  boolean knowsOfStalledTransfer() {
    return !inTransfers.isEmpty();
  }

  /**
   * Whether a stalled rank must be told that this one has made the call, or it would name it as
   * late.
   */
  boolean owesStatus() {
    while (!asked.isEmpty() && asked.first() <= toldToAll) {
      asked.pollFirst();
    }
    return !asked.isEmpty() && asked.first() <= calls.begun().collectives();
  }

  /** Describes calls that differ or wait for each other, if this rank is party to any. */
  @Nullable String findMismatch() {
    String difference = compareCollectives();
    if (difference != null) {
      return difference;
    }
    // Every circle has a rank in a send or receive, so only those need look for one.
    return settle() && inTransfers.containsKey(rank)
        ? CircularWait.find(names, rank, settled)
        : null;
  }

  /** Who has not made the call that this rank is in. Safe from any thread. */
  String whoIsLate(Call call, int awaited) {
    if (!call.isCollective()) {
      return names.of(awaited) + " has not made the matching call";
    }
    List<Integer> late =
        IntStream.range(0, size)
            .filter(peer -> peer != rank && reportedCollectives(peer) < call.number())
            .boxed()
            .toList();
    if (late.isEmpty()) {
      return "every rank has made the call, but nothing moves on the link to " + names.of(awaited);
    }
    return names.have(late) + " not made the call";
  }

  private long reportedCollectives(int peer) {
    Status status = latest.get(peer);
    return status == null ? 0 : status.begun().collectives();
  }

  private @Nullable String compareCollectives() {
    long begun = calls.begun().collectives();
    for (Iterator<Map.Entry<Integer, Call>> all = uncompared.entrySet().iterator();
        all.hasNext(); ) {
      Map.Entry<Integer, Call> stalled = all.next();
      Call theirs = stalled.getValue();
      Call mine = theirs.number() <= begun ? calls.collective(theirs.number()) : null;
      // Only its own rank can name a call of a later release, and that compares the two as well.
      if (mine != null && !mine.equals(theirs) && theirs.isKnown()) {
        Deadline answerBy = inquiry.ask(mine, theirs);
        return answerBy == null || answerBy.hasPassed()
            ? difference(names, rank, mine, stalled.getKey(), theirs)
            : null;
      }
      // The newest call is counted a moment before it is logged.
      if (mine != null || theirs.number() < begun) {
        all.remove();
      }
    }
    return null;
  }

  /** Returns whether a stall has now stood for long enough. */
  private boolean settle() {
    boolean any = false;
    while (!settling.isEmpty() && settling.element().by().hasPassed()) {
      Status status = settling.remove().status();
      if (status.equals(latest.get(status.rank()))) {
        settled.put(status.rank(), status);
        any = true;
      }
    }
    return any;
  }

  /** Asks other ranks for a better description of how two calls differ. */
  interface Inquiry {
    /** Until when an answer may come, or null if none can. */
    @Nullable Deadline ask(Call mine, Call theirs);
  }

  private record Settling(Status status, Deadline by) {}
}
