package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.internal.collective.Arguments.present;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.Memory;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Gathers arrays of any lengths: an {@link AllGather} of the lengths, then one of the bytes. */
final class AllGatherBytes extends CallDescriptor {
  private final AllGather allGather;
  private final Memory myLength = Memory.allocate(Integer.BYTES);
  private final Memory lengths;
  private final Blocks lengthOfEachRank;
  private byte @Nullable [] bytes;
  private @Nullable List<byte[]> result;

  AllGatherBytes(Collectives group) {
    super(Operation.ALL_GATHER_BYTES, group);
    allGather = group.allGather();
    lengths = Memory.allocate((long) size * Integer.BYTES);
    lengthOfEachRank = new Blocks.Even().over(lengths, Integer.BYTES);
  }

  static String describe() {
    return "allGatherBytes()";
  }

  /** The call adds each rank's array to {@code result}. */
  AllGatherBytes with(byte[] bytes, List<byte[]> result) {
    this.bytes = bytes;
    this.result = result;
    return this;
  }

  @Override
  public long perform(CallSequence sequence) {
    byte[] mine = present(bytes, "bytes");
    List<byte[]> arrays = Objects.requireNonNull(result);
    sequence.beginCollective(0, shape(DType.UINT8, ReduceOp.SUM, 0));
    return schedule(mine, arrays);
  }

  /** Adds each rank's array to the empty list, and returns their total length. */
  long schedule(byte[] mine, List<byte[]> arrays) {
    myLength.setBits(0, Integer.BYTES, mine.length);
    allGather.schedule(myLength, lengthOfEachRank, Integer.BYTES);
    int longest = 0;
    long total = 0;
    for (int peer = 0; peer < size; peer++) {
      int length = (int) lengths.getBits((long) peer * Integer.BYTES, Integer.BYTES);
      arrays.add(new byte[length]);
      longest = Math.max(longest, length);
      total += length;
    }
    if (longest > 0) {
      allGather.schedule(Memory.wrap(ByteBuffer.wrap(mine)), new Blocks.Separate(arrays), longest);
    }
    return total;
  }

  @Override
  public void clear() {
    bytes = null;
    result = null;
  }
}
