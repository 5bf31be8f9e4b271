package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.internal.engine.CallCounts;
import io.nuvec.distributed.internal.engine.CallCounts.Tally;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.util.Threads;
import io.nuvec.distributed.spring.template.Answer.Fate;
import io.nuvec.distributed.spring.template.Event.Answered;
import io.nuvec.distributed.spring.template.Event.Ended;
import io.nuvec.distributed.spring.template.Event.Stuck;
import io.nuvec.distributed.spring.template.Invocation.Results;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A run in wire version 2. It cuts a call off, which costs the slot its links, only once that call
 * can never finish. A call that has not begun is refused, which costs nothing.
 */
final class SlotRun extends Run {
  private static final long STUCK_AFTER_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final Tally NO_CALLS = new Tally(0, Map.of(), Map.of());

  private final int slot;
  private final @Nullable Communicator links;
  private final @Nullable ListenerGroup handle;
  private final Outbox outbox;

  // Guarded by this.
  private final List<EndedPeer> endedPeers = new ArrayList<>();
  private @Nullable Answer failure;
  private boolean saidStuck;

  SlotRun(Session session, Invocation invocation, int slot, @Nullable Communicator links) {
    super(session.host(), invocation, session.group());
    this.slot = slot;
    this.links = links;
    outbox = session.outbox();
    handle =
        links == null ? null : new ListenerGroup(links, () -> checkDeadline(System.nanoTime()));
  }

  /** Runs the listener on this thread, and leaves word of its end in the outbox. */
  void execute() {
    try {
      Payload result = Payload.NULL;
      try {
        result = callListener();
      } catch (RuntimeException | Error e) {
        // An observation's handler has thrown.
        end();
        Threads.report(e);
        boolean unused = threw(e);
      }
      report(result);
    } catch (RuntimeException | Error e) {
      outbox.giveUp(e);
    } finally {
      host.release(this);
    }
  }

  /** That rank makes no more calls in this invocation, having finished these. */
  synchronized void peerEnded(int peer, Answer answer, Tally calls) {
    if (handle != null && !hasEnded()) {
      EndedPeer ended = new EndedPeer(peer, answer, calls);
      endedPeers.add(ended);
      if (answer.fate() != Fate.RETURNED) {
        handle.refuseCollectivesAfter(calls.collectives(), ended.asFailure(invocation));
      }
      cutIfHopeless(ended);
    }
  }

  /** That rank is stuck in an earlier invocation, so no call can work. */
  void peerIsAbsent(int peer) {
    if (handle != null) {
      String why = "rank " + peer + " is still in an earlier invocation, and makes no calls";
      handle.refuseCalls(Answer.failed(Fate.CALL_FAILED, peer, why));
    }
  }

  @Override
  public boolean tick(long now) {
    checkDeadline(now);
    synchronized (this) {
      if (!hasEnded()) {
        // A call may have begun since.
        endedPeers.forEach(this::cutIfHopeless);
        if (isOverdue() && !saidStuck && nanosOverdue(now) > STUCK_AFTER_NANOS) {
          saidStuck = true;
          outbox.post(List.of(new Stuck(slot)));
        }
      }
    }
    return true;
  }

  @Override
  @Nullable ListenerGroup handle() {
    return handle;
  }

  @Override
  void overran(boolean begun) {
    Fate fate = begun ? Fate.SLOW : Fate.BUSY;
    if (handle != null) {
      String why = Failures.overran(invocation.listener(), "rank " + rank);
      Answer late = Answer.failed(Fate.CALL_FAILED, rank, why);
      boolean heldUp = handle.failure() != null;
      handle.refuseCalls(late);
      if (handle.isInCall()) {
        handle.cut(late);
        heldUp = true;
      }
      fate = heldUp ? Fate.WAITING : fate;
    }
    outbox.post(List.of(new Answered(slot, Answer.late(fate), false)));
  }

  @Override
  synchronized boolean threw(Throwable thrown) {
    failure = handle == null ? null : handle.failure();
    if (failure != null) {
      return false;
    }
    String why = Failures.threw(invocation.listener(), rank, thrown);
    failure = new Answer(Fate.THREW, rank, why, Payload.NULL, thrown);
    return true;
  }

  private synchronized void report(Payload result) {
    if (handle != null && handle.isInCall()) {
      handle.cut(Objects.requireNonNullElse(failure, Answer.late(Fate.WAITING)));
    }
    Event ended = new Ended(slot, true, NO_CALLS);
    if (links != null) {
      links.listCalls("listener '" + invocation.listener() + "'");
      ended = new Ended(slot, links.isUp(), links.callLog().finished().tally());
    }
    outbox.add(
        isOverdue()
            ? List.of(ended)
            : List.of(new Answered(slot, answer(result), invocation.results().areShared()), ended));
  }

  private Answer answer(Payload result) {
    if (failure != null) {
      return failure;
    }
    // A shard may catch the failure of a call, and settle for what it has.
    Answer caught = handle == null ? null : handle.failure();
    return caught == null
            || (caught.fate() == Fate.CALL_FAILED && invocation.results() == Results.SETTLED)
        ? Answer.returned(result)
        : caught;
  }

  private void cutIfHopeless(EndedPeer peer) {
    if (links == null || handle == null || !links.isUp()) {
      return;
    }
    CallCounts begun = links.callLog().begun();
    String call = null;
    if (begun.collectives() > peer.calls().collectives()) {
      call =
          Objects.toString(
              links.callLog().collective(peer.calls().collectives() + 1), "collective");
    } else if (begun.receives(peer.rank()) > peer.calls().sendsTo(rank)) {
      call = "recv";
    } else if (begun.sends(peer.rank()) > peer.calls().receivesFrom(rank)) {
      call = "send";
    }
    if (call != null) {
      handle.cut(
          peer.answer().fate() == Fate.RETURNED
              ? Answer.failed(
                  Fate.DIFFERED, peer.rank(), Failures.returnedWithout(peer.rank(), call, rank))
              : peer.asFailure(invocation));
    }
  }

  private record EndedPeer(int rank, Answer answer, Tally calls) {
    Answer asFailure(Invocation invocation) {
      boolean late = answer.fate().isLate();
      String why = late ? Failures.overran(invocation.listener(), "rank " + rank) : answer.why();
      return Answer.failed(Fate.CALL_FAILED, late ? rank : answer.culprit(), why);
    }
  }
}
