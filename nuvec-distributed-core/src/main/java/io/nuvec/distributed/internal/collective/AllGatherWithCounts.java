package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;
import static io.nuvec.distributed.internal.collective.Arguments.writable;
import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import org.jspecify.annotations.Nullable;

/** An {@link AllGather} of blocks whose lengths all ranks know. Its header has their digest. */
final class AllGatherWithCounts extends CallDescriptor {
  private final Parts blocks;
  private @Nullable TypedBuffer in;
  private @Nullable TypedBuffer out;
  private long @Nullable [] counts;

  AllGatherWithCounts(Collectives group) {
    super(Operation.ALL_GATHER_WITH_COUNTS, group);
    blocks = new Parts(size);
  }

  static String describe(Call call) {
    return "allGather(%s in all, counts %08x)".formatted(call.data(), call.detail());
  }

  AllGatherWithCounts with(TypedBuffer in, TypedBuffer out, long[] counts) {
    this.in = in;
    this.out = out;
    this.counts = counts;
    return this;
  }

  @Override
  public long perform(CallSequence sequence) {
    TypedBuffer part = present(in, "in");
    TypedBuffer whole = writable(out, "out");
    Arguments.sameType(part, whole);
    long[] each = Arguments.counts(counts, "counts", size, whole, "out");
    if (each[rank] != part.count()) {
      throw new IllegalArgumentException(
          "in is %s, but this rank's count, counts[%d], is %d".formatted(part, rank, each[rank]));
    }
    blocks.counted(whole, each);
    Arguments.apartOrAt(memoryOf(whole), blocks.offset(rank), memoryOf(part));
    int digest = sequence.fusedLayout().record(each, whole.dtype());
    sequence.beginCollective(whole.count(), shape(whole.dtype(), ReduceOp.SUM, digest));
    // Nobody waits for an empty block, so its rank could disagree unseen.
    if (blocks.hasEmptyPart()) {
      group.barrier().schedule();
    }
    if (whole.count() > 0) {
      group.allGather().schedule(memoryOf(part), blocks, blocks.longest());
    }
    return memoryOf(whole).size();
  }

  @Override
  public void clear() {
    in = null;
    out = null;
    counts = null;
    blocks.release();
  }
}
