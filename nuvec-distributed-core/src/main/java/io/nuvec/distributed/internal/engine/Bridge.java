package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;

/**
 * Copies a block of bits. Between arrays of different types that is quick only through a buffer.
 */
final class Bridge {
  final Memory buffer = Memory.allocate(Kernel.BLOCK_BYTES);

  void copy(Memory from, long fromOffset, Memory to, long toOffset, int bytes) {
    if (from instanceof ArrayMemory one && to instanceof ArrayMemory other && !one.isLike(other)) {
      from.copyTo(fromOffset, buffer, 0, bytes);
      buffer.copyTo(0, to, toOffset, bytes);
    } else {
      from.copyTo(fromOffset, to, toOffset, bytes);
    }
  }
}
