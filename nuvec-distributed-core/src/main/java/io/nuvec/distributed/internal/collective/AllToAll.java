package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.memory.Memory;
import io.nuvec.distributed.internal.util.MemberNames;

/**
 * Gives every rank its part of every other's input, in one {@link Delivery}. With counts, another
 * comes first, in which each pair of ranks compares them.
 */
public final class AllToAll {
  /** What a rank sends to one other, and what it expects from it. */
  private static final int TWO_COUNTS = 2 * Long.BYTES;

  private AllToAll() {}

  public static void run(CallScope call, TypedBuffer in, TypedBuffer out) {
    Collectives group = call.group();
    Arguments.apart(memoryOf(present(in, "in")), memoryOf(writable(out, "out")));
    Arguments.multiple(out, "out", 1, in, "in");
    if (in.count() % group.size != 0) {
      throw new IllegalArgumentException(
          "in is %s, which %d ranks cannot share equally. Pad it, or give counts."
              .formatted(in, group.size));
    }
    call.begin(in.count(), in.dtype(), 0);
    call.countBytes(memoryOf(in).size());
    if (in.count() == 0) {
      group.barrier();
    } else {
      deliverEvenly(group, memoryOf(in), memoryOf(out));
    }
  }

  public static void withCounts(
      CallScope call, TypedBuffer in, long[] sends, TypedBuffer out, long[] receives) {
    Collectives group = call.group();
    int rank = group.rank;
    Arguments.apart(memoryOf(present(in, "in")), memoryOf(writable(out, "out")));
    Arguments.sameType(in, out);
    Arguments.counts(sends, "sendCounts", group.size, in, "in");
    Arguments.counts(receives, "receiveCounts", group.size, out, "out");
    if (sends[rank] != receives[rank]) {
      throw new IllegalArgumentException(
          difference(call.names(), rank, sends[rank], rank, receives[rank]));
    }
    call.begin(0, in.dtype(), 0);
    call.countBytes(Math.max(memoryOf(in).size(), memoryOf(out).size()));
    compareCounts(call, sends, receives);
    Delivery delivery = group.delivery();
    delivery.sent.counted(in, sends);
    delivery.received.counted(out, receives);
    delivery.amongAll();
  }

  private static void compareCounts(CallScope call, long[] sends, long[] receives) {
    Collectives group = call.group();
    Counts counts = group.kept(Counts.class, Counts::new);
    for (int peer = 0; peer < group.size; peer++) {
      long at = (long) peer * TWO_COUNTS;
      counts.mine.setBits(at, Long.BYTES, sends[peer]);
      counts.mine.setBits(at + Long.BYTES, Long.BYTES, receives[peer]);
    }
    deliverEvenly(group, counts.mine, counts.theirs);
    for (int peer = 0; peer < group.size; peer++) {
      long at = (long) peer * TWO_COUNTS;
      long offered = counts.theirs.getBits(at, Long.BYTES);
      long expected = counts.theirs.getBits(at + Long.BYTES, Long.BYTES);
      if (offered != receives[peer]) {
        throw call.mismatch(difference(call.names(), peer, offered, group.rank, receives[peer]));
      } else if (expected != sends[peer]) {
        throw call.mismatch(difference(call.names(), group.rank, sends[peer], peer, expected));
      }
    }
  }

  private static void deliverEvenly(Collectives group, Memory source, Memory target) {
    Delivery delivery = group.delivery();
    delivery.sent.even(source, source.size() / group.size);
    delivery.received.even(target, target.size() / group.size);
    delivery.amongAll();
  }

  private static String difference(MemberNames names, int from, long sent, int to, long expected) {
    return "in allToAll, sendCounts[%d] is %d on %s, but receiveCounts[%d] is %d on %s"
        .formatted(to, sent, names.of(from), from, expected, names.of(to));
  }

  private record Counts(Memory mine, Memory theirs) {
    Counts(Collectives group) {
      this(
          Memory.allocate((long) group.size * TWO_COUNTS),
          Memory.allocate((long) group.size * TWO_COUNTS));
    }
  }
}
