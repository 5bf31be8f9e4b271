package io.nuvec.distributed.internal.engine;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.internal.memory.ArrayMemory;
import io.nuvec.distributed.internal.memory.Memory;
import java.nio.ByteBuffer;

/** The kinds of memory that reach the reducer. */
enum Storage {
  DIRECT,
  UNALIGNED,
  HEAP_BUFFER,
  ARRAY;

  Memory allocate(DType type, int bytes) {
    return switch (this) {
      case DIRECT -> Memory.allocate(bytes);
      case UNALIGNED -> Memory.allocate(bytes + 3L).slice(3, bytes);
      case HEAP_BUFFER -> Memory.wrap(ByteBuffer.allocate(bytes));
      case ARRAY ->
          switch (type) {
            case BOOL, INT8, UINT8 -> HEAP_BUFFER.allocate(type, bytes);
            case INT16, UINT16, FLOAT16, BFLOAT16 -> new ArrayMemory(new short[bytes / 2]);
            case INT32, UINT32 -> new ArrayMemory(new int[bytes / 4]);
            case INT64, UINT64 -> new ArrayMemory(new long[bytes / 8]);
            case FLOAT32, COMPLEX64 -> new ArrayMemory(new float[bytes / 4]);
            case FLOAT64 -> new ArrayMemory(new double[bytes / 8]);
          };
    };
  }
}
