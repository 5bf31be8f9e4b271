package io.nuvec.distributed.internal.collective;

import static io.nuvec.distributed.support.Samples.assertHolds;
import static io.nuvec.distributed.support.Samples.reduced;
import static io.nuvec.distributed.support.Samples.value;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.support.Samples.Storage;

/** One call of a test's program, which checks its own result. */
record Step(Collective collective, DType type, ReduceOp op, int bytes, Storage storage) {
  enum Collective {
    ALL_REDUCE,
    ALL_GATHER,
    SUM_SCATTER,
    BROADCAST
  }

  static Step of(Collective collective, int bytes) {
    return new Step(collective, DType.FLOAT32, ReduceOp.SUM, bytes, Storage.DIRECT);
  }

  Step atMost(int limit) {
    return new Step(collective, type, op, bytes % limit, storage);
  }

  void run(Group group) {
    int size = group.size();
    int count = bytes / type.byteSize();
    int part = count / size;
    TypedBuffer data = storage.of(type, count, i -> value(type, group.rank(), i));
    switch (collective) {
      case ALL_REDUCE -> {
        group.allReduce(data, op);
        assertHolds(data, i -> reduced(type, op, size, i));
      }
      case ALL_GATHER -> {
        TypedBuffer out = storage.allocate(type, part * size);
        group.allGather(data.slice(0, part), out);
        assertHolds(out, i -> value(type, (int) (i / part), i % part));
      }
      case SUM_SCATTER -> {
        TypedBuffer out = storage.allocate(type, part);
        group.sumScatter(data.slice(0, (long) part * size), out);
        assertHolds(out, i -> reduced(type, ReduceOp.SUM, size, (long) group.rank() * part + i));
      }
      case BROADCAST -> {
        group.broadcast(data, count % size);
        assertHolds(data, i -> value(type, count % size, i));
      }
    }
  }
}
