package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;
import org.jspecify.annotations.Nullable;

/**
 * Gives every rank its part of every other's input, in one {@link Delivery}. With counts, another
 * comes first, in which each pair of ranks compares them.
 */
final class AllToAll extends CallDescriptor {
  /** What a rank sends to one other, and what it expects from it. */
  private static final int TWO_COUNTS = 2 * Long.BYTES;

  private final boolean counted;
  private final Memory myCounts;
  private final Memory theirCounts;
  private @Nullable TypedBuffer in;
  private @Nullable TypedBuffer out;
  private long @Nullable [] sendCounts;
  private long @Nullable [] receiveCounts;

  AllToAll(Operation operation, Collectives group) {
    super(operation, group);
    counted = operation == Operation.ALL_TO_ALL_WITH_COUNTS;
    myCounts = Memory.allocate((long) size * TWO_COUNTS);
    theirCounts = Memory.allocate((long) size * TWO_COUNTS);
  }

  static String describe(Operation operation, Call call) {
    boolean even = operation == Operation.ALL_TO_ALL;
    return "allToAll(" + (even ? call.data() : call.typeName() + ", with counts") + ")";
  }

  AllToAll with(TypedBuffer in, TypedBuffer out) {
    this.in = in;
    this.out = out;
    return this;
  }

  AllToAll with(TypedBuffer in, long[] sendCounts, TypedBuffer out, long[] receiveCounts) {
    this.sendCounts = sendCounts;
    this.receiveCounts = receiveCounts;
    return with(in, out);
  }

  @Override
  public long perform(CallSequence sequence) {
    TypedBuffer input = present(in, "in");
    TypedBuffer output = writable(out, "out");
    Arguments.apart(memoryOf(input), memoryOf(output));
    if (counted) {
      performCounted(sequence, input, output);
    } else {
      performEven(sequence, input, output);
    }
    return Math.max(memoryOf(input).size(), memoryOf(output).size());
  }

  @Override
  public void clear() {
    in = null;
    out = null;
    sendCounts = null;
    receiveCounts = null;
  }

  private void performEven(CallSequence sequence, TypedBuffer input, TypedBuffer output) {
    Arguments.multiple(output, "out", 1, input, "in");
    if (input.count() % size != 0) {
      throw new IllegalArgumentException(
          "in is %s, which %d ranks cannot share equally. Pad it, or give counts."
              .formatted(input, size));
    }
    sequence.beginCollective(input.count(), shape(input.dtype(), ReduceOp.SUM, 0));
    if (input.count() == 0) {
      group.barrier().schedule();
    } else {
      deliverEvenly(memoryOf(input), memoryOf(output));
    }
  }

  private void performCounted(CallSequence sequence, TypedBuffer input, TypedBuffer output) {
    Arguments.sameType(input, output);
    long[] sends = Arguments.counts(sendCounts, "sendCounts", size, input, "in");
    long[] receives = Arguments.counts(receiveCounts, "receiveCounts", size, output, "out");
    if (sends[rank] != receives[rank]) {
      throw new IllegalArgumentException(difference(rank, sends[rank], rank, receives[rank]));
    }
    sequence.beginCollective(0, shape(input.dtype(), ReduceOp.SUM, 0));
    compareCounts(sequence, sends, receives);
    Delivery delivery = group.delivery();
    delivery.sent.counted(input, sends);
    delivery.received.counted(output, receives);
    delivery.amongAll();
  }

  private void compareCounts(CallSequence sequence, long[] sends, long[] receives) {
    for (int peer = 0; peer < size; peer++) {
      long at = (long) peer * TWO_COUNTS;
      myCounts.setBits(at, Long.BYTES, sends[peer]);
      myCounts.setBits(at + Long.BYTES, Long.BYTES, receives[peer]);
    }
    deliverEvenly(myCounts, theirCounts);
    for (int peer = 0; peer < size; peer++) {
      long at = (long) peer * TWO_COUNTS;
      long offered = theirCounts.getBits(at, Long.BYTES);
      long expected = theirCounts.getBits(at + Long.BYTES, Long.BYTES);
      if (offered != receives[peer]) {
        throw sequence.mismatch(difference(peer, offered, rank, receives[peer]));
      } else if (expected != sends[peer]) {
        throw sequence.mismatch(difference(rank, sends[peer], peer, expected));
      }
    }
  }

  private void deliverEvenly(Memory source, Memory target) {
    Delivery delivery = group.delivery();
    delivery.sent.even(source, source.size() / size);
    delivery.received.even(target, target.size() / size);
    delivery.amongAll();
  }

  private static String difference(int from, long sent, int to, long expected) {
    return "in allToAll, sendCounts[%d] is %d on rank %d, but receiveCounts[%d] is %d on rank %d"
        .formatted(to, sent, from, from, expected, to);
  }
}
