package io.nuvec.distributed.internal.group;

import static io.nuvec.distributed.internal.collective.Call.NOBODY;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.collective.Call;
import io.nuvec.distributed.internal.collective.CallLog;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.Exchange;
import io.nuvec.distributed.internal.collective.Fusion;
import io.nuvec.distributed.internal.collective.Operation;
import io.nuvec.distributed.internal.collective.Schedules;
import io.nuvec.distributed.internal.membership.CallGate;
import io.nuvec.distributed.internal.membership.Failure;
import io.nuvec.distributed.internal.membership.Watch;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.List;

/**
 * Runs calls whose arguments are checked: one at a time, numbered, logged and counted. Anything
 * thrown once a call has begun fails the group, as the ranks are then out of step.
 *
 * <p>The methods share their frame by repetition, since passing a lambda would allocate.
 */
final class Calls {
  private final Watch watch;
  private final CallLog log;
  private final Exchange exchange;
  private final Schedules schedules;
  private final Fusion fusion;
  private final CallStatistics statistics;
  private final int rank;
  private final ArrayMemory bareArray = new ArrayMemory();
  private boolean timed;
  private long startNanos;

  Calls(Watch watch) {
    this.watch = watch;
    log = watch.calls();
    exchange = watch.exchange();
    statistics = exchange.statistics();
    schedules = Schedules.of(watch.wiring(), exchange);
    fusion = new Fusion(watch.wiring(), schedules, exchange);
    rank = watch.wiring().rank();
  }

  void allReduce(Memory in, Memory out, DType type, long count, ReduceOp op) {
    CallGate gate = watch.enter();
    try {
      reduce(in, out, type, count, op);
    } catch (RuntimeException | Error e) {
      throw broken(e);
    } finally {
      gate.leave();
    }
  }

  void allSum(Object array, DType type, int count) {
    CallGate gate = watch.enter();
    try {
      bareArray.bind(array);
      reduce(bareArray, bareArray, type, count, ReduceOp.SUM);
    } catch (RuntimeException | Error e) {
      throw broken(e);
    } finally {
      bareArray.unbind();
      gate.leave();
    }
  }

  /** An all-gather, a sum-scatter, a broadcast or a barrier. */
  void move(Operation operation, TypedBuffer in, TypedBuffer out, int root) {
    CallGate gate = watch.enter();
    try {
      Memory source = memoryOf(in);
      Memory target = memoryOf(out);
      beginCollective(in.count(), Call.shape(operation, in.dtype(), ReduceOp.SUM, root));
      switch (operation) {
        case ALL_GATHER -> schedules.allGather(source, target);
        case SUM_SCATTER -> schedules.sumScatter(source, target, in.dtype());
        case BROADCAST -> schedules.broadcast(target, root);
        case BARRIER -> schedules.barrier();
        default -> throw new AssertionError(operation);
      }
      finishCollective(operation, Math.max(source.size(), target.size()));
    } catch (RuntimeException | Error e) {
      throw broken(e);
    } finally {
      gate.leave();
    }
  }

  void fuse(Operation operation, List<TypedBuffer> buffers) {
    CallGate gate = watch.enter();
    try {
      long count = 0;
      long bytes = 0;
      for (int i = 0; i < buffers.size(); i++) {
        count += buffers.get(i).count();
        bytes += memoryOf(buffers.get(i)).size();
      }
      int layout = Fusion.layoutOf(buffers);
      beginCollective(count, Call.shape(operation, DType.UINT8, ReduceOp.SUM, layout));
      fusion.sum(buffers, /* average= */ operation == Operation.ALL_AVERAGE_FUSED);
      finishCollective(operation, bytes);
    } catch (RuntimeException | Error e) {
      throw broken(e);
    } finally {
      gate.leave();
    }
  }

  List<byte[]> allGatherBytes(byte[] bytes) {
    CallGate gate = watch.enter();
    try {
      beginCollective(0, Call.shape(Operation.ALL_GATHER_BYTES, DType.UINT8, ReduceOp.SUM, 0));
      List<byte[]> all = schedules.allGatherBytes(bytes);
      finishCollective(Operation.ALL_GATHER_BYTES, all.stream().mapToLong(one -> one.length).sum());
      return all;
    } catch (RuntimeException | Error e) {
      throw broken(e);
    } finally {
      gate.leave();
    }
  }

  /** With one peer {@link Call#NOBODY}, both buffers are the same. */
  void transfer(Operation operation, TypedBuffer sent, int to, TypedBuffer received, int from) {
    CallGate gate = watch.enter();
    try {
      startClock();
      long shape = Call.shape(operation, received.dtype(), ReduceOp.SUM, Call.peers(to, from));
      log.beginTransfer(received.count(), shape, to, from);
      watch.admit();
      // On the wire it is a send, whichever of the three methods made it or takes it.
      exchange.begin(to == NOBODY ? 0 : log.begun().sends(to), sent.count(), sendShape(sent, to));
      if (from != NOBODY) {
        exchange.expect(log.begun().receives(from), received.count(), sendShape(received, rank));
      }
      schedules.sendRecv(memoryOf(sent), to, memoryOf(received), from);
      log.finishTransfer(to, from);
      record(operation, Math.max(memoryOf(sent).size(), memoryOf(received).size()));
    } catch (RuntimeException | Error e) {
      throw broken(e);
    } finally {
      gate.leave();
    }
  }

  boolean awaitActivity() {
    CallGate gate = watch.enter();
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
      gate.leave();
    }
  }

  /** No thread may be in a call, now or later. */
  void close() {
    fusion.close();
  }

  private void reduce(Memory in, Memory out, DType type, long count, ReduceOp op) {
    beginCollective(count, Call.shape(Operation.ALL_REDUCE, type, op, 0));
    long bytes = count * type.byteSize();
    schedules.allReduce(in, out, bytes, type, op);
    finishCollective(Operation.ALL_REDUCE, bytes);
  }

  private void beginCollective(long count, long shape) {
    startClock();
    long number = log.beginCollective(count, shape);
    watch.admit();
    exchange.begin(number, count, shape);
  }

  private void finishCollective(Operation operation, long bytes) {
    log.finishCollective();
    record(operation, bytes);
  }

  private void startClock() {
    timed = statistics.isEnabled();
    if (timed) {
      startNanos = System.nanoTime();
    }
  }

  private void record(Operation operation, long bytes) {
    if (timed) {
      statistics.recordCall(operation, bytes, System.nanoTime() - startNanos);
    }
  }

  private static long sendShape(TypedBuffer data, int to) {
    return Call.shape(Operation.SEND, data.dtype(), ReduceOp.SUM, Call.peers(to, NOBODY));
  }

  private DistributedException broken(Throwable thrown) {
    if (thrown instanceof DistributedException known) {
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
