package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.engine.Exchange.AT_ONCE;

import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.engine.QueuedLink;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.Arrays;

/**
 * The schedules that pass data from neighbour to neighbour. Each posts its transfers and leaves the
 * waiting to its caller.
 *
 * <p>A lane is one way round the ring: even lanes write to the left, and odd ones to the right. In
 * each step a lane sends on what it received in the step before, as soon as it arrives.
 *
 * <p>The ring runs through the ranks in the order of their places, so it enters and leaves each
 * host once. What a host has already is passed back through its ranks instead of coming round
 * again, so no more crosses the network than with one rank a host.
 */
public final class RingPasses {
  private final Exchange exchange;
  private final Placement placement;
  private final int rank;
  private final int size;
  private final QueuedLink[] writesTo;
  private final QueuedLink[] readsFrom;

  // For each lane: its last send, its last receive with its segment, and the last on the way back.
  private final long[] lastSend;
  private final long[] lastReceive;
  private final long[] lastOffset;
  private final long[] lastBytes;
  private final long[] lastReturn;

  /** Lane i uses link i / {@code lanesPerLink} of a neighbour, starting over if it has fewer. */
  public RingPasses(
      Wiring wiring,
      Exchange exchange,
      QueuedLink[] left,
      QueuedLink[] right,
      int lanes,
      int lanesPerLink) {
    this.exchange = exchange;
    placement = wiring.placement();
    rank = wiring.rank();
    size = wiring.size();
    writesTo = new QueuedLink[lanes];
    readsFrom = new QueuedLink[lanes];
    lastSend = new long[lanes];
    lastReceive = new long[lanes];
    lastOffset = new long[lanes];
    lastBytes = new long[lanes];
    lastReturn = new long[lanes];
    for (int lane = 0; lane < lanes; lane++) {
      QueuedLink toLeft = left[lane / lanesPerLink % left.length];
      QueuedLink toRight = right[lane / lanesPerLink % right.length];
      writesTo[lane] = lane % 2 == 0 ? toLeft : toRight;
      readsFrom[lane] = lane % 2 == 0 ? toRight : toLeft;
    }
  }

  public int lanes() {
    return writesTo.length;
  }

  /**
   * Reduces {@code count} elements from byte {@code base}, on {@code lanes} from {@code first}.
   * Each lane's run is cut into a segment for each host. In a round, one segment passes through all
   * ranks of this host: for the first half of the rounds to be summed, and then finished.
   */
  public void allReduce(
      int first, int lanes, Memory in, Memory out, long base, long count, int elementBytes) {
    int hosts = placement.hosts();
    int lastRound = 2 * (hosts - 1);
    long run = Runs.size(count, lanes);
    for (int round = 0; round <= lastRound; round++) {
      for (int lane = first; lane < first + lanes; lane++) {
        long elements = Runs.length(count, run, lane - first);
        long segment = Runs.size(elements, hosts);
        int index = Math.floorMod(placement.hostOf(rank) + upstream(lane) * round, hosts);
        long start = Runs.start(count, run, lane - first) + Runs.start(elements, segment, index);
        long at = base + start * elementBytes;
        long bytes = Runs.length(elements, segment, index) * elementBytes;
        boolean begins = round == 0 && ranksUpstream(rank, lane) == 0;
        long arrival = AT_ONCE;
        if (round >= hosts) {
          arrival = exchange.receive(readsFrom[lane], out, at, bytes, AT_ONCE);
        } else if (!begins) {
          arrival = exchange.reduce(readsFrom[lane], in, at, out, at, bytes, AT_ONCE);
        }
        if (round < lastRound || ranksDownstream(rank, lane) > 0) {
          exchange.send(writesTo[lane], begins ? in : out, at, bytes, arrival);
        }
        lastReceive[lane] = arrival;
        lastOffset[lane] = at;
        lastBytes[lane] = bytes;
      }
      if (round == hosts - 1 && placement.hasTwoLevels()) {
        for (int lane = first; lane < first + lanes; lane++) {
          passSumBack(lane, out);
        }
      }
    }
  }

  /** This rank's block is sent from {@code mine}, and copied to its place on the way. */
  public void allGather(int lanes, Memory mine, Blocks blocks) {
    boolean placing = !blocks.memory(rank).holdsAt(blocks.offset(rank), mine);
    Arrays.fill(lastReceive, AT_ONCE);
    Arrays.fill(lastReturn, AT_ONCE);
    for (int step = 0; step < size - 1; step++) {
      for (int lane = 0; lane < lanes; lane++) {
        int sent = ahead(lane, step);
        if (step == 0 && placing && stepsOfBlock(rank, lane) > 0) {
          long start = startOfPart(blocks.bytes(rank), lanes, lane);
          long bytes = lengthOfPart(blocks.bytes(rank), lanes, lane);
          exchange.sendAndCopy(
              writesTo[lane], mine, start, bytes, blocks.memory(rank), blocks.offset(rank) + start);
        } else if (step < stepsOfBlock(sent, lane)) {
          sendPart(writesTo[lane], mine, blocks, sent, lanes, lane, lastReceive);
        }
        int received = ahead(lane, step + 1);
        if (step < stepsOfBlock(received, lane)) {
          lastReceive[lane] = receivePart(readsFrom[lane], blocks, received, lanes, lane);
        }
      }
      for (int lane = 0; lane < lanes && placement.hasTwoLevels(); lane++) {
        if (step <= ranksDownstream(rank, lane) && ranksUpstream(rank, lane) > 0) {
          sendPart(readsFrom[lane], mine, blocks, ahead(lane, -step), lanes, lane, lastReturn);
        }
        if (step < ranksDownstream(rank, lane)) {
          lastReturn[lane] =
              receivePart(writesTo[lane], blocks, ahead(lane, -step - 1), lanes, lane);
        }
      }
    }
  }

  /**
   * Sums up to {@code slot} bytes a lane from byte {@code base} of each rank's block. Partial sums
   * pass through the lane's slot of {@code scratch}, each overwriting the last as it is sent.
   */
  void sumScatter(
      int lanes, Blocks in, Memory out, long base, Memory scratch, long slot, int elementBytes) {
    for (int step = 0; step < size; step++) {
      for (int lane = 0; lane < lanes; lane++) {
        int owner = ahead(lane, step + 1);
        long count = Math.max(0, Math.min(lanes * slot, in.bytes(owner) - base)) / elementBytes;
        long run = Runs.size(count, lanes);
        long at = base + Runs.start(count, run, lane) * elementBytes;
        long bytes = Runs.length(count, run, lane) * elementBytes;
        Memory own = in.memory(owner);
        long from = in.offset(owner) + at;
        if (step == 0) {
          lastSend[lane] = exchange.send(writesTo[lane], own, from, bytes, AT_ONCE);
        } else if (owner == rank) {
          exchange.reduce(readsFrom[lane], own, from, out, at, bytes, AT_ONCE);
        } else {
          long sum =
              exchange.reduce(
                  readsFrom[lane], own, from, scratch, lane * slot, bytes, lastSend[lane]);
          lastSend[lane] = exchange.send(writesTo[lane], scratch, lane * slot, bytes, sum);
        }
      }
    }
  }

  /** The segment that this host has just finished returns from its last rank to its first. */
  private void passSumBack(int lane, Memory out) {
    long arrival =
        ranksDownstream(rank, lane) == 0
            ? lastReceive[lane]
            : exchange.receive(writesTo[lane], out, lastOffset[lane], lastBytes[lane], AT_ONCE);
    if (ranksUpstream(rank, lane) > 0) {
      exchange.send(readsFrom[lane], out, lastOffset[lane], lastBytes[lane], arrival);
    }
  }

  /** Sends a lane's part of the owner's block, as it arrives on that lane. */
  private void sendPart(
      QueuedLink link, Memory mine, Blocks blocks, int owner, int lanes, int lane, long[] leaders) {
    long bytes = blocks.bytes(owner);
    exchange.send(
        link,
        owner == rank ? mine : blocks.memory(owner),
        (owner == rank ? 0 : blocks.offset(owner)) + startOfPart(bytes, lanes, lane),
        lengthOfPart(bytes, lanes, lane),
        leaders[lane]);
  }

  private long receivePart(QueuedLink link, Blocks blocks, int owner, int lanes, int lane) {
    long bytes = blocks.bytes(owner);
    return exchange.receive(
        link,
        blocks.memory(owner),
        blocks.offset(owner) + startOfPart(bytes, lanes, lane),
        lengthOfPart(bytes, lanes, lane),
        AT_ONCE);
  }

  private static long startOfPart(long bytes, int lanes, int lane) {
    return Runs.start(bytes, Runs.size(bytes, lanes), lane);
  }

  private static long lengthOfPart(long bytes, int lanes, int lane) {
    return Runs.length(bytes, Runs.size(bytes, lanes), lane);
  }

  /** A block stops before it would enter its owner's host again. */
  private int stepsOfBlock(int owner, int lane) {
    return size - 1 - ranksUpstream(owner, lane);
  }

  /** How many ranks of its host a lane passes before it comes to this one. */
  private int ranksUpstream(int of, int lane) {
    return upstream(lane) > 0 ? placement.after(of) : placement.before(of);
  }

  private int ranksDownstream(int of, int lane) {
    return ranksUpstream(of, lane + 1);
  }

  /** The rank whose data reaches this one after this many steps on a lane. */
  private int ahead(int lane, int steps) {
    return placement.beside(rank, upstream(lane) * steps);
  }

  /** The direction, in places, from which a lane's data comes. */
  private static int upstream(int lane) {
    return 1 - 2 * (lane & 1);
  }
}
