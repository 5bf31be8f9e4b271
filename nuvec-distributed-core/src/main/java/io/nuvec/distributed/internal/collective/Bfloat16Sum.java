package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.memory.BufferAccess.memoryOf;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.engine.Bfloat16Packer;
import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.List;

/**
 * Sums a list of float32 buffers that travel as bfloat16. The list streams through the two halves
 * of a bucket, so that one is converted while the other is on the links.
 */
final class Bfloat16Sum {
  /**
   * Converting this many blocks takes about as long as a quick link needs for a socket's buffer.
   */
  private static final int BLOCKS_BETWEEN_TURNS = 16;

  private final Exchange exchange;
  private final Collectives group;
  private final Memory[] halves;
  private final Bfloat16Packer packer = new Bfloat16Packer();
  private final Cursor packing = new Cursor(/* packs= */ true);
  private final Cursor unpacking = new Cursor(/* packs= */ false);

  Bfloat16Sum(Collectives group, Memory bucket) {
    exchange = group.exchange;
    this.group = group;
    long half = bucket.size() / 2;
    halves = new Memory[] {bucket.slice(0, half), bucket.slice(half, half)};
  }

  /** The buffers must have an element among them. Their sums are divided by the divisor. */
  void run(List<TypedBuffer> buffers, int divisor) {
    packing.rewind();
    unpacking.rewind();
    exchange.reduceWith(DType.BFLOAT16, ReduceOp.SUM);
    boolean more = post(buffers, halves[0]);
    for (int turn = 0; more; turn ^= 1) {
      long posted = exchange.nextTicket();
      more = post(buffers, halves[turn ^ 1]);
      exchange.finishBefore(posted);
      unpacking.convert(buffers, halves[turn], divisor);
    }
    exchange.finish();
  }

  /** Returns false if nothing was left to send. */
  private boolean post(List<TypedBuffer> buffers, Memory half) {
    long bytes = packing.convert(buffers, half, 1);
    if (bytes > 0) {
      int elementBytes = DType.BFLOAT16.byteSize();
      if (bytes > Topology.SMALL) {
        AllReduce.postLarge(group, half, half, bytes, elementBytes);
      } else {
        AllReduce.small(group, half, half, bytes, elementBytes);
      }
    }
    return bytes > 0;
  }

  /** A position in the list. Both directions cut it into the same blocks. */
  private final class Cursor {
    private final boolean packs;
    private int index;
    private long element;

    Cursor(boolean packs) {
      this.packs = packs;
    }

    void rewind() {
      index = 0;
      element = 0;
    }

    /** Converts as much as the half holds, and returns its bytes that were used. */
    long convert(List<TypedBuffer> buffers, Memory half, int divisor) {
      long used = 0;
      for (int blocks = 0; index < buffers.size() && used < half.size(); blocks++) {
        if (blocks % BLOCKS_BETWEEN_TURNS == 0) {
          exchange.moveWithoutWaiting();
        }
        TypedBuffer buffer = buffers.get(index);
        long room = (half.size() - used) / DType.BFLOAT16.byteSize();
        int count = (int) Math.min(Bfloat16Packer.BLOCK, Math.min(room, buffer.count() - element));
        if (count > 0) {
          convertBlock(memoryOf(buffer), count, half, used, divisor);
        }
        used += Bfloat16Packer.packedBytes(count);
        element += count;
        if (element == buffer.count()) {
          index++;
          element = 0;
        }
      }
      return used;
    }

    private void convertBlock(Memory floats, int count, Memory half, long at, int divisor) {
      long offset = element * Float.BYTES;
      if (packs) {
        packer.pack(floats, offset, count, half, at);
      } else {
        packer.unpack(floats, offset, count, half, at);
      }
      if (divisor > 1) {
        exchange
            .reducer()
            .divide(DType.FLOAT32, floats, offset, (long) count * Float.BYTES, divisor);
      }
    }
  }
}
