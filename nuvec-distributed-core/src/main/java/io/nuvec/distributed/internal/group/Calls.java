package io.nuvec.distributed.internal.group;

import static io.nuvec.distributed.internal.engine.Call.NOBODY;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.collective.CallScope;
import io.nuvec.distributed.internal.collective.Collectives;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.engine.CallLog;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.engine.FusedLayout;
import io.nuvec.distributed.internal.engine.Operation;
import io.nuvec.distributed.internal.monitor.CallClock;
import io.nuvec.distributed.internal.monitor.Failure;
import io.nuvec.distributed.internal.monitor.Monitor;
import io.nuvec.distributed.internal.util.MemberNames;
import io.nuvec.distributed.internal.util.Unchecked;
import org.jspecify.annotations.Nullable;

/**
 * A communicator's calls, one at a time: it numbers, logs and counts them. One instance serves them
 * all, and belongs to the thread that has entered until that leaves.
 */
public final class Calls implements CallScope {
  private final Communicator communicator;
  private final Monitor monitor;
  private final Collectives collectives;
  private final Submissions submissions;
  private final FlightEvents events;
  private final CallLog log;
  private final Exchange exchange;
  private final CallStatistics statistics;
  private final CallClock clock;
  private final Wiring wiring;

  // Of the call under way. A collective has neither peer.
  private int code;
  private boolean running;
  private int to;
  private int from;
  private long bytes;
  private boolean counted;
  private boolean clocked;
  private long startNanos;
  private @Nullable DistributedException failure;

  Calls(
      Communicator communicator,
      Monitor monitor,
      Collectives collectives,
      Submissions submissions,
      FlightEvents events) {
    this.events = events;
    this.communicator = communicator;
    this.monitor = monitor;
    this.collectives = collectives;
    this.submissions = submissions;
    log = monitor.calls();
    exchange = monitor.exchange();
    statistics = exchange.statistics();
    clock = monitor.clock();
    wiring = monitor.wiring();
  }

  Communicator communicator() {
    return communicator;
  }

  void enter(Operation operation) {
    submissions.enter();
    if (wiring.wire() == Wiring.Wire.MLX && !operation.is(Operation.Trait.ON_MLX_WIRE)) {
      submissions.leave();
      wiring.requireNuvecWire(operation);
    }
    code = operation.code();
    bytes = 0;
  }

  /**
   * What to throw in its place. Once the call has begun, the ranks are out of step and the group
   * fails. A fault of this rank's own stays as it is, as forming again would only repeat it.
   */
  RuntimeException failed(Throwable thrown) {
    if (running) {
      running = false;
      events.endCall(bytes, /* failed= */ true);
      failure = failGroup(thrown);
    }
    return Unchecked.of(thrown);
  }

  /** Ends the call, however it went, and returns the group's failure that it met. */
  @Nullable DistributedException leave() {
    if (running) {
      running = false;
      finish();
    }
    DistributedException met = failure;
    failure = null;
    submissions.leave();
    return met;
  }

  @Override
  public Collectives group() {
    return collectives;
  }

  @Override
  public void begin(long count, DType type, ReduceOp op, int detail) {
    start(NOBODY, NOBODY);
    long shape = Call.shape(code, type, op, detail);
    long number = log.beginCollective(count, shape);
    monitor.admit();
    exchange.begin(number, count, shape);
  }

  @Override
  public void beginTransfer(TypedBuffer sent, int to, TypedBuffer received, int from) {
    start(to, from);
    long shape = Call.shape(code, received.dtype(), ReduceOp.SUM, Call.peers(to, from));
    log.beginTransfer(received.count(), shape, to, from);
    monitor.admit();
    // On the wire it is a send, whichever of the three methods made it or takes it.
    exchange.begin(to == NOBODY ? 0 : log.begun().sends(to), sent.count(), sendShape(sent, to));
    if (from != NOBODY) {
      exchange.expect(
          log.begun().receives(from), received.count(), sendShape(received, wiring.rank()));
    }
  }

  @Override
  public MemberNames names() {
    return monitor.names();
  }

  @Override
  public void countBytes(long size) {
    bytes = size;
  }

  @Override
  public FusedLayout layout() {
    return log.fusedLayout();
  }

  @Override
  public RuntimeException refuseTogether(RuntimeException refusal) {
    log.finishCollective();
    running = false;
    events.endCall(bytes, /* failed= */ true);
    return refusal;
  }

  @Override
  public RuntimeException mismatch(String difference) {
    String message = "call " + log.current().number() + " differs between ranks: " + difference;
    return monitor.fail(new Failure(Failure.Kind.MISMATCH, wiring.rank(), message));
  }

  /** See {@link Communicator#awaitActivity}. */
  boolean awaitActivity() {
    submissions.enter();
    try {
      boolean arrived = monitor.downCause() == null && exchange.awaitActivity();
      Failure down = monitor.downCause();
      if (down != null) {
        throw monitor.fail(down);
      }
      return arrived;
    } catch (RuntimeException | Error e) {
      throw failGroup(e);
    } finally {
      submissions.leave();
    }
  }

  private void start(int to, int from) {
    running = true;
    this.to = to;
    this.from = from;
    events.beginCall();
    counted = statistics.isEnabled();
    clocked = clock.wantsTiming();
    if (counted || clocked) {
      startNanos = System.nanoTime();
    }
  }

  private void finish() {
    if (to == NOBODY && from == NOBODY) {
      log.finishCollective();
    } else {
      log.finishTransfer(to, from);
    }
    if (counted || clocked) {
      recordTime(System.nanoTime());
    }
    events.endCall(bytes, /* failed= */ false);
  }

  private void recordTime(long endNanos) {
    if (counted) {
      statistics.recordCall(code, bytes, endNanos - startNanos);
    }
    if (clocked) {
      clock.record(log.finished().collectives(), startNanos, endNanos);
    }
  }

  private static long sendShape(TypedBuffer data, int to) {
    return Call.shape(Operation.SEND.code(), data.dtype(), ReduceOp.SUM, Call.peers(to, NOBODY));
  }

  private DistributedException failGroup(Throwable thrown) {
    // One from the application's code within a call may be another group's.
    if (thrown instanceof DistributedException known && monitor.hasEnded()) {
      return known;
    }
    String message = monitor.ownName() + " failed inside a call (" + thrown + ")";
    DistributedException failed =
        monitor.fail(new Failure(Failure.Kind.PEER_FAILED, wiring.rank(), message, thrown));
    if (thrown instanceof Error error) {
      throw error;
    }
    return failed;
  }
}
