package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.internal.memory.Memory;
import java.nio.ByteBuffer;
import java.util.List;

/** Where a gather puts each rank's block. */
public interface Blocks {
  Memory memory(int rank);

  long offset(int rank);

  long bytes(int rank);

  /** Copies this rank's input to its place, unless it lies there already. */
  static void place(Memory in, long bytes, Memory out, long offset) {
    if (!out.holdsAt(offset, in)) {
      in.copyTo(0, out, offset, bytes);
    }
  }

  /** An array for each rank. */
  final class Separate implements Blocks {
    private final List<? extends Memory> blocks;

    Separate(List<byte[]> arrays) {
      blocks = arrays.stream().map(array -> Memory.wrap(ByteBuffer.wrap(array))).toList();
    }

    @Override
    public Memory memory(int rank) {
      return blocks.get(rank);
    }

    @Override
    public long offset(int rank) {
      return 0;
    }

    @Override
    public long bytes(int rank) {
      return blocks.get(rank).size();
    }
  }
}
