package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Exchange.AT_ONCE;

import io.nuvec.distributed.internal.memory.Memory;
import java.util.Arrays;

/**
 * The schedules that pass data from neighbour to neighbour. Each posts its transfers and leaves the
 * waiting to its caller.
 *
 * <p>A lane is one way round the ring: even lanes write to the left, and odd ones to the right. In
 * each step a lane sends on what it received in the step before, as soon as it arrives.
 */
public final class RingPasses {
  private final Exchange exchange;
  private final int rank;
  private final int size;
  private final QueuedLink[] writesTo;
  private final QueuedLink[] readsFrom;
  private final long[] lastReceive;

  /** Lane i uses link i / {@code lanesPerLink} of a neighbour, starting over if it has fewer. */
  public RingPasses(
      Wiring wiring,
      Exchange exchange,
      QueuedLink[] left,
      QueuedLink[] right,
      int lanes,
      int lanesPerLink) {
    this.exchange = exchange;
    rank = wiring.rank();
    size = wiring.size();
    writesTo = new QueuedLink[lanes];
    readsFrom = new QueuedLink[lanes];
    lastReceive = new long[lanes];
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

  /** Reduces {@code count} elements from byte {@code base}, on {@code lanes} from {@code first}. */
  public void allReduce(
      int first, int lanes, Memory in, Memory out, long base, long count, int elementBytes) {
    Arrays.fill(lastReceive, AT_ONCE);
    long run = Runs.size(count, lanes);
    for (int step = 0; step < 2 * (size - 1); step++) {
      for (int lane = first; lane < first + lanes; lane++) {
        long start = base + Runs.start(count, run, lane - first) * elementBytes;
        long elements = Runs.length(count, run, lane - first);
        long bytes = elements * elementBytes;
        long segment = Runs.size(elements, size) * elementBytes;
        int sent = ahead(lane, step);
        exchange.send(
            writesTo[lane],
            step == 0 ? in : out,
            start + Runs.start(bytes, segment, sent),
            Runs.length(bytes, segment, sent),
            lastReceive[lane]);
        int received = ahead(lane, step + 1);
        long at = start + Runs.start(bytes, segment, received);
        long length = Runs.length(bytes, segment, received);
        lastReceive[lane] =
            step < size - 1
                ? exchange.reduce(readsFrom[lane], in, at, out, at, length, AT_ONCE)
                : exchange.receive(readsFrom[lane], out, at, length, AT_ONCE);
      }
    }
  }

  /** This rank's block is sent from {@code mine}, and copied to its place on the way. */
  public void allGather(int lanes, Memory mine, Blocks blocks) {
    boolean placing = !blocks.memory(rank).holdsAt(blocks.offset(rank), mine);
    Arrays.fill(lastReceive, AT_ONCE);
    for (int step = 0; step < size - 1; step++) {
      for (int lane = 0; lane < lanes; lane++) {
        int sent = ahead(lane, step);
        long bytes = blocks.bytes(sent);
        long run = Runs.size(bytes, lanes);
        long start = Runs.start(bytes, run, lane);
        long sending =
            exchange.send(
                writesTo[lane],
                step == 0 ? mine : blocks.memory(sent),
                (step == 0 ? 0 : blocks.offset(sent)) + start,
                Runs.length(bytes, run, lane),
                lastReceive[lane]);
        if (step == 0 && placing) {
          exchange.alsoCopy(sending, blocks.memory(rank), blocks.offset(rank) + start);
        }
        int received = ahead(lane, step + 1);
        bytes = blocks.bytes(received);
        run = Runs.size(bytes, lanes);
        lastReceive[lane] =
            exchange.receive(
                readsFrom[lane],
                blocks.memory(received),
                blocks.offset(received) + Runs.start(bytes, run, lane),
                Runs.length(bytes, run, lane),
                AT_ONCE);
      }
    }
  }

  /**
   * Sums {@code count} elements from byte {@code base} of each rank's block. Partial sums pass
   * through {@code out}, each overwriting the last as it is sent, so no scratch is needed.
   */
  void sumScatter(int lanes, Memory in, Memory out, long base, long count, int elementBytes) {
    Arrays.fill(lastReceive, AT_ONCE);
    long block = out.size();
    long run = Runs.size(count, lanes);
    for (int step = 0; step < size - 1; step++) {
      for (int lane = 0; lane < lanes; lane++) {
        long at = base + Runs.start(count, run, lane) * elementBytes;
        long bytes = Runs.length(count, run, lane) * elementBytes;
        long sent =
            step == 0
                ? exchange.send(writesTo[lane], in, ahead(lane, 1) * block + at, bytes, AT_ONCE)
                : exchange.send(writesTo[lane], out, at, bytes, lastReceive[lane]);
        long operand = ahead(lane, step + 2) * block + at;
        lastReceive[lane] =
            exchange.reduce(
                readsFrom[lane], in, operand, out, at, bytes, step == 0 ? AT_ONCE : sent);
      }
    }
  }

  /** The rank whose data reaches this one after this many steps on a lane. */
  private int ahead(int lane, int steps) {
    return Math.floorMod(lane % 2 == 0 ? rank + steps : rank - steps, size);
  }
}
