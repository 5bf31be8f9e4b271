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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

/**
 * Moves a call's bytes, on the calling thread.
 *
 * <p>A schedule posts sends and receives and then calls {@link #finish}. Transfers on one link run
 * in order, and links run side by side. A transfer may follow another: it then moves a byte only
 * once its leader has moved the byte at the same position. That one rule pipelines a ring (send on
 * what has just arrived) and guards work in place (overwrite only what has been sent).
 */
public final class Exchange {
  /** The leader of a transfer that follows none. */
  public static final long AT_ONCE = -1;

  /** Posting waits for room past this many. No step of any schedule posts half as many. */
  private static final int WINDOW = 256;

  private static final int SHARED_MEMORY_SPINS = 200;
  private static final int SWEEPS_BETWEEN_CHECKS = 256;

  private final Supervisor supervisor;
  private final CallStatistics statistics;
  private final CallContext call;
  private final Waiter waiter;
  private final Transfer[] transfers = new Transfer[WINDOW];
  private final QueuedLink[][] linksByPeer;
  private final QueuedLink[] allLinks;
  private final QueuedLink[] busy;
  private final AtomicBoolean woken = new AtomicBoolean();
  private volatile boolean nudged;
  private int busyCount;
  private long nextTicket;
  private int sweeps;
  private boolean slept;

  public Exchange(Wiring wiring, Supervisor supervisor, CallStatistics statistics) {
    this.supervisor = supervisor;
    this.statistics = statistics;
    call = new CallContext(wiring.wire() == Wiring.Wire.NUVEC);
    linksByPeer =
        IntStream.range(0, wiring.size())
            .mapToObj(
                peer ->
                    wiring.linksTo(peer).stream()
                        .map(link -> new QueuedLink(peer, link, call))
                        .toArray(QueuedLink[]::new))
            .toArray(QueuedLink[][]::new);
    allLinks = Arrays.stream(linksByPeer).flatMap(Arrays::stream).toArray(QueuedLink[]::new);
    busy = new QueuedLink[allLinks.length];
    Arrays.setAll(transfers, i -> new Transfer());
    boolean shared = wiring.links().stream().anyMatch(SharedMemoryLink.class::isInstance);
    waiter = new Waiter(shared ? SHARED_MEMORY_SPINS : 0);
  }

  public CallStatistics statistics() {
    return statistics;
  }

  /** Starts a call whose header is the same in both directions. */
  public void begin(long number, long count, long shape) {
    if (nudged) {
      checkAlive();
    }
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
      checkAlive();
      if (woken.getAndSet(false)) {
        return anyHasBytes();
      }
      if (!waiter.yieldOnce(Waiter.YIELD_BETWEEN_CALLS)) {
        sleepUntilActivity();
      }
    }
    return true;
  }

  /**
   * Ends the current or the next {@link #awaitActivity}, and has a sleeping call check its group.
   */
  public void wake() {
    woken.set(true);
    waiter.wake();
  }

  /**
   * Has the thread that drives the links call {@link Supervisor#checkAlive} soon, waking it if it
   * sleeps. It does not end {@link #awaitActivity}. Safe from any thread.
   */
  public void nudge() {
    nudged = true;
    waiter.wake();
  }

  /** Whether the call still has bytes to write to this link. Only for the thread in the call. */
  public boolean hasSendsFor(Link link) {
    return Arrays.stream(allLinks)
        .anyMatch(queued -> queued.link.equals(link) && queued.hasSends());
  }

  /** Closes the links. No thread may be in a call, now or later. */
  public void close() {
    waiter.close();
    for (QueuedLink queued : allLinks) {
      queued.link.close();
    }
  }

  public QueuedLink[] linksTo(int peer) {
    return linksByPeer[peer];
  }

  Reducer reducer() {
    return call.reducer;
  }

  /** Sets how receives combine, while none is posted. */
  public void reduceWith(DType type, ReduceOp op) {
    call.type = type;
    call.op = op;
  }

  /** Each of the three posting methods returns a ticket that later transfers can follow. */
  public long send(QueuedLink queued, Memory source, long offset, long bytes, long leader) {
    Transfer transfer = post(queued, source, offset, bytes, leader);
    queued.queueSend(transfer);
    return transfer.ticket;
  }

  /** Has the send that was just posted also copy its bytes to the target. */
  void alsoCopy(long send, Memory target, long offset) {
    transferOf(send).copy = target;
    transferOf(send).copyOffset = offset;
  }

  public long receive(QueuedLink queued, Memory target, long offset, long bytes, long leader) {
    Transfer transfer = post(queued, target, offset, bytes, leader);
    queued.queueReceive(transfer);
    return transfer.ticket;
  }

  /** Leaves in the target what arrives, combined with the operand. */
  long reduce(
      QueuedLink queued,
      Memory operand,
      long operandOffset,
      Memory target,
      long offset,
      long bytes,
      long leader) {
    Transfer transfer = post(queued, target, offset, bytes, leader);
    transfer.operand = operand;
    transfer.operandOffset = operandOffset;
    queued.queueReceive(transfer);
    return transfer.ticket;
  }

  /**
   * Sends {@code mine}, and returns once the target holds it combined with what the peer sent.
   * Nothing may be posted. A short message that needs no waiting bypasses the queues, whose upkeep
   * takes longer than shared memory does.
   */
  void swapAndReduce(QueuedLink queued, Memory mine, Memory target, int bytes) {
    long sent;
    try {
      sent = queued.sendAtOnce(mine, bytes);
      if (sent == bytes && !queued.hasSends() && spinToReduce(queued, mine, target, bytes)) {
        return;
      }
    } catch (IOException e) {
      throw supervisor.linkBroke(queued.peer, e);
    } catch (UnexpectedHeader e) {
      throw supervisor.callsDiffer(queued.peer, e.theirs);
    }
    long sending = send(queued, mine, 0, bytes, AT_ONCE);
    transferOf(sending).done = sent;
    reduce(queued, mine, 0, target, 0, bytes, sending);
    finish();
  }

  /** Returns once every posted transfer is done. */
  public void finish() {
    waiter.reset();
    while (busyCount > 0) {
      step();
    }
    // The next call starts on the same few transfers, which are still in the cache.
    nextTicket = (nextTicket + WINDOW - 1) & -WINDOW;
  }

  /** The ticket of the transfer that will be posted next. */
  long nextTicket() {
    return nextTicket;
  }

  /** Returns once every transfer with an earlier ticket is done. Later ones move meanwhile. */
  void finishBefore(long ticket) {
    waiter.reset();
    for (Transfer transfer : transfers) {
      while (transfer.pending && transfer.ticket < ticket) {
        step();
      }
    }
  }

  /** Moves what can move now, for a schedule that has work of its own to get on with. */
  void moveWithoutWaiting() {
    do {
      checkAlive();
    } while (sweep());
  }

  private boolean spinToReduce(QueuedLink queued, Memory operand, Memory target, int bytes)
      throws IOException, UnexpectedHeader {
    waiter.reset();
    while (queued.link.poll() == 0) {
      if (!waiter.spin()) {
        return false;
      }
    }
    return queued.reduceAtOnce(operand, target, bytes);
  }

  private Transfer post(QueuedLink queued, Memory memory, long offset, long bytes, long leader) {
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
    if (!queued.listed) {
      queued.listed = true;
      busy[busyCount++] = queued;
    }
    return transfer;
  }

  private Transfer transferOf(long ticket) {
    return transfers[(int) (ticket & (WINDOW - 1))];
  }

  private void step() {
    if (++sweeps % SWEEPS_BETWEEN_CHECKS == 0 || nudged) {
      checkAlive();
    }
    if (sweep() || (!waiter.spin() && pause())) {
      waiter.reset();
      if (slept) {
        slept = false;
        supervisor.resumed();
      }
    }
  }

  private void checkAlive() {
    if (nudged) {
      nudged = false;
    }
    supervisor.checkAlive();
  }

  /** Gives each busy link one turn. True if anything moved. */
  private boolean sweep() {
    boolean moved = false;
    for (int i = 0; i < busyCount; i++) {
      QueuedLink queued = busy[i];
      try {
        moved |= queued.send();
        moved |= queued.receive();
      } catch (IOException e) {
        throw supervisor.linkBroke(queued.peer, e);
      } catch (UnexpectedHeader e) {
        throw supervisor.callsDiffer(queued.peer, e.theirs);
      }
      if (queued.isIdle()) {
        queued.listed = false;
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
      if (!moved && !nudged) {
        waiter.sleep(Waiter.LONGEST_SLEEP_IN_A_CALL);
      }
      waiter.disarm();
      for (QueuedLink queued : allLinks) {
        queued.endSleep();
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
    for (QueuedLink queued : allLinks) {
      try {
        if (queued.link.poll() > 0) {
          return true;
        }
      } catch (IOException e) {
        throw supervisor.linkBroke(queued.peer, e);
      }
    }
    return false;
  }

  private void sleepUntilActivity() {
    try {
      waiter.selector();
      for (QueuedLink queued : allLinks) {
        queued.link.prepareSleep(waiter, /* reading= */ true, /* writing= */ false);
      }
      if (!woken.get() && !nudged && !anyHasBytes()) {
        waiter.sleep(Long.MAX_VALUE);
      }
      waiter.disarm();
      for (QueuedLink queued : allLinks) {
        queued.link.endSleep();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
