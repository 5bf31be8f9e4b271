package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.memory.Memory;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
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

  /** The longest message that may bypass the queues. */
  private static final long SHORT = 32 * 1024;

  private final CallStatistics statistics;
  private final CallContext call;
  private final Pump pump;
  private final Transfer[] transfers = new Transfer[WINDOW];
  private final QueuedLink[][] linksByPeer;
  private final QueuedLink[] allLinks;
  private long nextTicket;

  /**
   * @param links to each rank, in rank order
   * @param headers whether a call's bytes follow a header
   * @param peersAreElsewhere whether no other rank shares this host
   */
  public Exchange(
      List<List<Link>> links,
      boolean headers,
      boolean peersAreElsewhere,
      Supervisor supervisor,
      CallStatistics statistics) {
    this.statistics = statistics;
    call = new CallContext(headers);
    linksByPeer =
        IntStream.range(0, links.size())
            .mapToObj(
                peer ->
                    links.get(peer).stream()
                        .map(link -> new QueuedLink(peer, link, call))
                        .toArray(QueuedLink[]::new))
            .toArray(QueuedLink[][]::new);
    allLinks = Arrays.stream(linksByPeer).flatMap(Arrays::stream).toArray(QueuedLink[]::new);
    Arrays.setAll(transfers, i -> new Transfer());
    boolean shared = Arrays.stream(allLinks).anyMatch(QueuedLink::sharesMemory);
    pump = new Pump(allLinks, new Waiter(shared, peersAreElsewhere), supervisor, statistics);
  }

  public CallStatistics statistics() {
    return statistics;
  }

  /** Starts a call whose header is the same in both directions. */
  public void begin(long number, long count, long shape) {
    pump.answerNudge();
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
    return pump.awaitActivity();
  }

  /**
   * Ends the current or the next {@link #awaitActivity}, and has a sleeping call check its group.
   */
  public void wake() {
    pump.wake();
  }

  /**
   * Has the thread that drives the links call {@link Supervisor#checkAlive} soon, waking it if it
   * sleeps. It does not end {@link #awaitActivity}. Safe from any thread.
   */
  public void nudge() {
    pump.nudge();
  }

  /** Whether the call still has bytes to write to this link. Only for the thread in the call. */
  public boolean hasSendsFor(Link link) {
    return Arrays.stream(allLinks)
        .anyMatch(queued -> queued.link.equals(link) && !queued.sends.isEmpty());
  }

  /** Closes the links. No thread may be in a call, now or later. */
  public void close() {
    pump.close();
    for (QueuedLink queued : allLinks) {
      queued.link.close();
    }
  }

  public QueuedLink[] linksTo(int peer) {
    return linksByPeer[peer];
  }

  public Reducer reducer() {
    return call.reducer;
  }

  /** Sets how receives combine, while none is posted. */
  public void reduceWith(DType type, ReduceOp op) {
    call.type = type;
    call.op = op;
  }

  /**
   * Each method that posts a transfer returns a ticket that later ones can follow, or {@link
   * #AT_ONCE} if it is done already. A short send that need not wait bypasses the queue, whose
   * upkeep takes longer than shared memory does.
   */
  public long send(QueuedLink queued, Memory source, long offset, long bytes, long leader) {
    long sent = 0;
    if (bytes <= SHORT && leader == AT_ONCE && queued.sends.isEmpty()) {
      try {
        sent = queued.sends.sendAtOnce(source, offset, bytes);
      } catch (IOException e) {
        throw pump.failureOf(queued, e);
      }
      if (sent == bytes && queued.sends.isEmpty() && queued.sends.headerBytesDue == 0) {
        return AT_ONCE;
      }
    }
    Transfer transfer = post(queued, source, offset, bytes, leader);
    transfer.done = sent;
    queued.sends.add(transfer);
    return transfer.ticket;
  }

  /** A send that follows none, and also copies its bytes to the target. */
  public void sendAndCopy(
      QueuedLink queued, Memory source, long offset, long bytes, Memory target, long targetOffset) {
    Transfer transfer = post(queued, source, offset, bytes, AT_ONCE);
    transfer.copy = target;
    transfer.copyOffset = targetOffset;
    queued.sends.add(transfer);
  }

  public long receive(QueuedLink queued, Memory target, long offset, long bytes, long leader) {
    Transfer transfer = post(queued, target, offset, bytes, leader);
    queued.receives.add(transfer);
    return transfer.ticket;
  }

  /** Leaves in the target what arrives, combined with the operand. */
  public long reduce(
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
    queued.receives.add(transfer);
    return transfer.ticket;
  }

  /**
   * As {@link #receive}, but if nothing is posted it waits a little for a short message, and takes
   * that past the queue. So it comes after every send that could go first.
   */
  public long receiveSoon(QueuedLink queued, Memory target, long offset, long bytes, long leader) {
    if (!arrivesSoon(queued, bytes)) {
      return receive(queued, target, offset, bytes, leader);
    }
    if (bytes == 0) {
      return AT_ONCE;
    }
    queued.link.window().copyTo(queued.link.windowOffset(), target, offset, bytes);
    return consume(queued, bytes);
  }

  /** As {@link #reduce} from the start of both memories, in the manner of {@link #receiveSoon}. */
  public long reduceSoon(
      QueuedLink queued, Memory operand, Memory target, long bytes, long leader) {
    if (!arrivesSoon(queued, bytes)) {
      return reduce(queued, operand, 0, target, 0, bytes, leader);
    }
    Link link = queued.link;
    call.reducer.combine(
        call.type, call.op, operand, 0, link.window(), link.windowOffset(), target, 0, bytes);
    return consume(queued, bytes);
  }

  /**
   * Returns once the bytes have arrived. The link must have finished a receive in this call, and
   * have no other. Posted transfers move meanwhile, and since this keeps no ticket, any number of
   * these may come before those finish.
   */
  public void receiveAndWait(QueuedLink queued, Memory target, long offset, long bytes) {
    long read;
    try {
      read = queued.link.read(target, offset, bytes);
    } catch (IOException e) {
      throw pump.failureOf(queued, e);
    }
    if (read < bytes) {
      finish(receive(queued, target, offset + read, bytes - read, AT_ONCE));
      nextTicket--;
    }
  }

  /** Returns once that transfer is done. Others move meanwhile. */
  public void finish(long ticket) {
    if (ticket != AT_ONCE && transferOf(ticket).ticket == ticket) {
      pump.finish(transferOf(ticket));
    }
  }

  /** Returns once every posted transfer is done. */
  public void finish() {
    pump.finishAll();
    // The next call starts on the same few transfers, which are still in the cache.
    nextTicket = (nextTicket + WINDOW - 1) & -WINDOW;
  }

  /** The ticket of the transfer that will be posted next. */
  public long nextTicket() {
    return nextTicket;
  }

  /** Returns once every transfer with an earlier ticket is done. Later ones move meanwhile. */
  public void finishBefore(long ticket) {
    for (Transfer transfer : transfers) {
      if (transfer.ticket < ticket) {
        pump.finish(transfer);
      }
    }
  }

  /** Moves what can move now, for a schedule that has work of its own to get on with. */
  public void moveWithoutWaiting() {
    pump.moveWithoutWaiting();
  }

  private boolean arrivesSoon(QueuedLink queued, long bytes) {
    try {
      return bytes <= SHORT
          && pump.isIdle()
          && (queued.receives.expectsNothing(bytes) || pump.awaitBriefly(queued))
          && queued.receives.hasInOnePiece(bytes);
    } catch (IOException e) {
      throw pump.failureOf(queued, e);
    }
  }

  private long consume(QueuedLink queued, long bytes) {
    try {
      queued.link.consume((int) bytes);
      return AT_ONCE;
    } catch (IOException e) {
      throw pump.failureOf(queued, e);
    }
  }

  private Transfer post(QueuedLink queued, Memory memory, long offset, long bytes, long leader) {
    Transfer transfer = transferOf(nextTicket);
    if (transfer.pending) {
      pump.finish(transfer);
    }
    transfer.ticket = nextTicket++;
    transfer.pending = true;
    transfer.memory = memory;
    transfer.offset = offset;
    transfer.bytes = bytes;
    transfer.done = 0;
    transfer.leader = leader == AT_ONCE ? null : transferOf(leader);
    transfer.leaderTicket = leader;
    pump.add(queued);
    return transfer;
  }

  private Transfer transferOf(long ticket) {
    return transfers[(int) (ticket & (WINDOW - 1))];
  }
}
