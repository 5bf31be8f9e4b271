package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.collective.CallContext.UnexpectedHeader;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.SharedMemoryLink;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.reduce.Reducer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

/**
 * Moves a call's bytes, on the calling thread.
 *
 * <p>A schedule posts sends and receives and then calls {@link #finish}. Transfers on one port run
 * in order, and ports run side by side. A transfer may follow another: it then moves a byte only
 * once its leader has moved the byte at the same position. That one rule pipelines a ring (send on
 * what has just arrived) and guards work in place (overwrite only what has been sent).
 */
public final class Exchange {
  /** The leader of a transfer that follows none. */
  static final long AT_ONCE = -1;

  /** Posting waits for room past this many. No step of any schedule posts half as many. */
  private static final int WINDOW = 256;

  private static final int SHARED_MEMORY_SPINS = 200;
  private static final int SWEEPS_BETWEEN_CHECKS = 256;
  private static final long LONGEST_SLEEP = TimeUnit.MILLISECONDS.toNanos(100);

  private final Supervisor supervisor;
  private final CallStatistics statistics;
  private final CallContext call;
  private final Waiter waiter;
  private final Transfer[] transfers = new Transfer[WINDOW];
  private final Port[][] portsByPeer;
  private final Port[] allPorts;
  private final Port[] busy;
  private final AtomicBoolean woken = new AtomicBoolean();
  private int busyCount;
  private long nextTicket;
  private int sweeps;
  private boolean slept;

  public Exchange(Wiring wiring, Supervisor supervisor, CallStatistics statistics) {
    this.supervisor = supervisor;
    this.statistics = statistics;
    call = new CallContext(wiring.wire() == Wiring.Wire.NUVEC);
    portsByPeer =
        IntStream.range(0, wiring.size())
            .mapToObj(
                peer ->
                    wiring.linksTo(peer).stream()
                        .map(link -> new Port(peer, link, call))
                        .toArray(Port[]::new))
            .toArray(Port[][]::new);
    allPorts = Arrays.stream(portsByPeer).flatMap(Arrays::stream).toArray(Port[]::new);
    busy = new Port[allPorts.length];
    Arrays.setAll(transfers, i -> new Transfer());
    boolean shared = wiring.links().stream().anyMatch(SharedMemoryLink.class::isInstance);
    waiter = new Waiter(shared ? SHARED_MEMORY_SPINS : 0);
  }

  public CallStatistics statistics() {
    return statistics;
  }

  /** Starts a call whose header is the same in both directions. */
  public void begin(long number, long count, long shape) {
    call.epoch++;
    call.announce(number, count, shape);
    call.expect(number, count, shape);
  }

  /** Sets another header to expect, for a call that receives something else than it sends. */
  public void expect(long number, long count, long shape) {
    call.expect(number, count, shape);
  }

  /**
   * Sleeps, outside a call, until {@link #wake} or until a link has bytes.
   *
   * @return whether a link has bytes
   */
  public boolean awaitActivity() {
    waiter.reset();
    while (!anyHasBytes()) {
      supervisor.checkAlive();
      if (woken.getAndSet(false)) {
        return false;
      }
      if (!waiter.yieldOnce(Waiter.YIELD_BETWEEN_CALLS)) {
        sleepUntilActivity();
      }
    }
    return true;
  }

  /** Ends the current or the next {@link #awaitActivity}, and has a sleeping call look up. */
  public void wake() {
    woken.set(true);
    waiter.wake();
  }

  /** Whether the call still has bytes to write to this link. Only for the thread in the call. */
  public boolean hasSendsFor(Link link) {
    return Arrays.stream(allPorts).anyMatch(port -> port.link.equals(link) && port.hasSends());
  }

  /** Closes the links. No thread may be in a call, now or later. */
  public void close() {
    waiter.close();
    for (Port port : allPorts) {
      port.link.close();
    }
  }

  Port[] portsTo(int peer) {
    return portsByPeer[peer];
  }

  Reducer reducer() {
    return call.reducer;
  }

  /** Sets how receives combine, while none is posted. */
  void reduceWith(DType type, ReduceOp op) {
    call.type = type;
    call.op = op;
  }

  /** Each of the three posting methods returns a ticket that later transfers can follow. */
  long send(Port port, Memory source, long offset, long bytes, long leader) {
    Transfer transfer = post(port, source, offset, bytes, leader);
    port.queueSend(transfer);
    return transfer.ticket;
  }

  /** Has the send that was just posted also copy its bytes to the target. */
  void alsoCopy(long send, Memory target, long offset) {
    transferOf(send).copy = target;
    transferOf(send).copyOffset = offset;
  }

  long receive(Port port, Memory target, long offset, long bytes, long leader) {
    Transfer transfer = post(port, target, offset, bytes, leader);
    port.queueReceive(transfer);
    return transfer.ticket;
  }

  /** Leaves in the target what arrives, combined with the operand. */
  long reduce(
      Port port,
      Memory operand,
      long operandOffset,
      Memory target,
      long offset,
      long bytes,
      long leader) {
    Transfer transfer = post(port, target, offset, bytes, leader);
    transfer.operand = operand;
    transfer.operandOffset = operandOffset;
    port.queueReceive(transfer);
    return transfer.ticket;
  }

  /**
   * Sends {@code mine}, and returns once the target holds it combined with what the peer sent.
   * Nothing may be posted. A short message that needs no waiting bypasses the queues, whose upkeep
   * takes longer than shared memory does.
   */
  void swapAndReduce(Port port, Memory mine, Memory target, int bytes) {
    long sent;
    try {
      sent = port.sendAtOnce(mine, bytes);
      if (sent == bytes && !port.hasSends() && spinToReduce(port, mine, target, bytes)) {
        return;
      }
    } catch (IOException e) {
      throw supervisor.linkBroke(port.peer, e);
    } catch (UnexpectedHeader e) {
      throw supervisor.callsDiffer(port.peer, e.theirs);
    }
    long sending = send(port, mine, 0, bytes, AT_ONCE);
    transferOf(sending).done = sent;
    reduce(port, mine, 0, target, 0, bytes, sending);
    finish();
  }

  /** Returns once every posted transfer is done. */
  void finish() {
    waiter.reset();
    while (busyCount > 0) {
      step();
    }
    // The next call starts on the same few transfers, which are still in the cache.
    nextTicket = (nextTicket + WINDOW - 1) & -WINDOW;
  }

  private boolean spinToReduce(Port port, Memory operand, Memory target, int bytes)
      throws IOException, UnexpectedHeader {
    waiter.reset();
    while (port.link.poll() == 0) {
      if (!waiter.spin()) {
        return false;
      }
    }
    return port.reduceAtOnce(operand, target, bytes);
  }

  private Transfer post(Port port, Memory memory, long offset, long bytes, long leader) {
    Transfer transfer = transferOf(nextTicket);
    if (transfer.pending) {
      waiter.reset();
      while (transfer.pending) {
        step();
      }
    }
    transfer.ticket = nextTicket++;
    transfer.pending = true;
    transfer.memory = memory;
    transfer.offset = offset;
    transfer.bytes = bytes;
    transfer.done = 0;
    transfer.leader = leader == AT_ONCE ? null : transferOf(leader);
    transfer.leaderTicket = leader;
    if (!port.listed) {
      port.listed = true;
      busy[busyCount++] = port;
    }
    return transfer;
  }

  private Transfer transferOf(long ticket) {
    return transfers[(int) (ticket & (WINDOW - 1))];
  }

  private void step() {
    if (++sweeps % SWEEPS_BETWEEN_CHECKS == 0) {
      supervisor.checkAlive();
    }
    if (sweep() || (!waiter.spin() && pause())) {
      waiter.reset();
      if (slept) {
        slept = false;
        supervisor.resumed();
      }
    }
  }

  /** Gives each busy port one turn. True if anything moved. */
  private boolean sweep() {
    boolean moved = false;
    for (int i = 0; i < busyCount; i++) {
      Port port = busy[i];
      try {
        moved |= port.send();
        moved |= port.receive();
      } catch (IOException e) {
        throw supervisor.linkBroke(port.peer, e);
      } catch (UnexpectedHeader e) {
        throw supervisor.callsDiffer(port.peer, e.theirs);
      }
      if (port.isIdle()) {
        port.listed = false;
        busy[i--] = busy[--busyCount];
      }
    }
    return moved;
  }

  /** Yields or sleeps once. True if something moved after all. */
  private boolean pause() {
    int awaited = awaitedPeer();
    long before = waiter.waitedNanos();
    boolean moved = !waiter.yieldOnce(Waiter.YIELD_IN_A_CALL) && sleep(awaited);
    if (statistics.isEnabled()) {
      statistics.recordWait(awaited, waiter.waitedNanos() - before);
    }
    return moved;
  }

  private boolean sleep(int awaited) {
    slept = true;
    try {
      waiter.selector();
      supervisor.checkWait(awaited, waiter.waitedNanos());
      for (int i = 0; i < busyCount; i++) {
        busy[i].prepareSleep(waiter);
      }
      boolean moved = sweep();
      if (!moved) {
        waiter.sleep(LONGEST_SLEEP);
      }
      waiter.disarm();
      for (Port port : allPorts) {
        port.endSleep();
      }
      return moved;
    } catch (IOException e) {
      throw supervisor.linkBroke(awaited, e);
    }
  }

  private int awaitedPeer() {
    int peer = busy[0].peer;
    for (int i = 0; i < busyCount; i++) {
      if (busy[i].awaitsData()) {
        return busy[i].peer;
      } else if (busy[i].awaitsRoom()) {
        peer = busy[i].peer;
      }
    }
    return peer;
  }

  private boolean anyHasBytes() {
    for (Port port : allPorts) {
      try {
        if (port.link.poll() > 0) {
          return true;
        }
      } catch (IOException e) {
        throw supervisor.linkBroke(port.peer, e);
      }
    }
    return false;
  }

  private void sleepUntilActivity() {
    try {
      waiter.selector();
      for (Port port : allPorts) {
        port.link.prepareSleep(waiter, /* reading= */ true, /* writing= */ false);
      }
      if (!woken.get() && !anyHasBytes()) {
        waiter.sleep(Long.MAX_VALUE);
      }
      waiter.disarm();
      for (Port port : allPorts) {
        port.link.endSleep();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
