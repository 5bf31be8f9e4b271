package io.nuvec.distributed.internal.group;

import static io.nuvec.distributed.internal.collective.Call.NOBODY;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.collective.Call;
import io.nuvec.distributed.internal.collective.CallDescriptor;
import io.nuvec.distributed.internal.collective.CallLog;
import io.nuvec.distributed.internal.collective.CallSequence;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.Collectives;
import io.nuvec.distributed.internal.collective.Exchange;
import io.nuvec.distributed.internal.collective.FusedLayout;
import io.nuvec.distributed.internal.collective.Operation;
import io.nuvec.distributed.internal.collective.SubGroups;
import io.nuvec.distributed.internal.node.Failure;
import io.nuvec.distributed.internal.watch.CallGate;
import io.nuvec.distributed.internal.watch.Watch;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Where the funnel ends: runs a group's calls one at a time, and numbers, logs and counts them.
 * Anything thrown once a call has begun fails the group, as the ranks are then out of step.
 */
final class Calls implements CallSequence {
  private final Watch watch;
  private final Collectives collectives;
  private final CallLog log;
  private final Exchange exchange;
  private final CallStatistics statistics;
  private final int rank;
  private final SubGroups subGroups;
  private final Submissions submissions;

  /** Null unless submitted work is unfinished. It is all that a blocking call reads of that. */
  private volatile @Nullable Submissions backlog;

  private @Nullable CallGate gate;

  // Of the call under way. A collective has neither peer.
  private boolean begun;
  private int to;
  private int from;
  private boolean timed;
  private long startNanos;

  Calls(Watch watch, Collectives collectives, SubGroups subGroups) {
    this.subGroups = subGroups;
    this.watch = watch;
    this.collectives = collectives;
    log = watch.calls();
    exchange = watch.exchange();
    statistics = exchange.statistics();
    rank = watch.wiring().rank();
    submissions = new Submissions(watch, unfinished -> backlog = unfinished);
    watch.whenEnded(submissions::end);
  }

  CompletableFuture<Void> submit(Runnable work) {
    try {
      return submissions.add(work);
    } catch (DistributedException ended) {
      awaitEndOfSubmittedCall();
      throw ended;
    }
  }

  void awaitEndOfSubmittedCall() {
    Submissions ahead = backlog;
    if (ahead != null) {
      ahead.awaitEndOfCall();
    }
  }

  CallDescriptor enter(Operation operation) {
    Submissions ahead = backlog;
    CallGate entered = ahead == null ? watch.enter() : ahead.enter();
    if (gate == null) {
      gate = entered;
    }
    try {
      return collectives.descriptor(operation);
    } catch (RuntimeException | Error e) {
      entered.leave();
      throw e;
    }
  }

  void run(CallDescriptor call) {
    begun = false;
    try {
      finish(call.operation(), call.performUninlined(this));
    } catch (RuntimeException | Error e) {
      if (begun) {
        throw broken(e);
      }
      throw e;
    } finally {
      call.clear();
      Objects.requireNonNull(gate).leave();
    }
  }

  @Override
  public void beginCollective(long count, long shape) {
    begin(NOBODY, NOBODY);
    long number = log.beginCollective(count, shape);
    watch.admit();
    exchange.begin(number, count, shape);
  }

  @Override
  public void beginTransfer(
      Operation operation, TypedBuffer sent, int to, TypedBuffer received, int from) {
    begin(to, from);
    long shape = Call.shape(operation, received.dtype(), ReduceOp.SUM, Call.peers(to, from));
    log.beginTransfer(received.count(), shape, to, from);
    watch.admit();
    // On the wire it is a send, whichever of the three methods made it or takes it.
    exchange.begin(to == NOBODY ? 0 : log.begun().sends(to), sent.count(), sendShape(sent, to));
    if (from != NOBODY) {
      exchange.expect(log.begun().receives(from), received.count(), sendShape(received, rank));
    }
  }

  @Override
  public FusedLayout fusedLayout() {
    return log.fusedLayout();
  }

  @Override
  public SubGroups subGroups() {
    return subGroups;
  }

  @Override
  public RuntimeException refuseTogether(RuntimeException refusal) {
    log.finishCollective();
    begun = false;
    return refusal;
  }

  @Override
  public RuntimeException mismatch(String difference) {
    String message = "call " + log.current().number() + " differs between ranks: " + difference;
    return watch.fail(new Failure(Failure.Kind.MISMATCH, rank, message));
  }

  boolean awaitActivity() {
    CallGate entered = watch.enter();
    try {
      boolean arrived = watch.downCause() == null && exchange.awaitActivity();
      Failure down = watch.downCause();
      if (down != null) {
        throw watch.fail(down);
      }
      return arrived;
    } catch (RuntimeException | Error e) {
      throw broken(e);
    } finally {
      entered.leave();
    }
  }

  /** No thread may be in a call, now or later. */
  void close() {
    collectives.close();
  }

  private void begin(int to, int from) {
    begun = true;
    this.to = to;
    this.from = from;
    timed = statistics.isEnabled();
    if (timed) {
      startNanos = System.nanoTime();
    }
  }

  private void finish(Operation operation, long bytes) {
    if (to == NOBODY && from == NOBODY) {
      log.finishCollective();
    } else {
      log.finishTransfer(to, from);
    }
    if (timed) {
      statistics.recordCall(operation, bytes, System.nanoTime() - startNanos);
    }
  }

  private static long sendShape(TypedBuffer data, int to) {
    return Call.shape(Operation.SEND, data.dtype(), ReduceOp.SUM, Call.peers(to, NOBODY));
  }

  private DistributedException broken(Throwable thrown) {
    // One from the application's code within a call may be another group's.
    if (thrown instanceof DistributedException known && watch.hasEnded()) {
      return known;
    }
    String message = "rank " + rank + " failed inside a call (" + thrown + ")";
    DistributedException failure =
        watch.fail(new Failure(Failure.Kind.PEER_FAILED, rank, message, thrown));
    if (thrown instanceof Error error) {
      throw error;
    }
    return failure;
  }
}
