package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.List;

/** A group of one, where every collective is the identity. */
final class SoloSchedules implements Schedules {
  @Override
  public void allReduce(Memory in, Memory out, long bytes, DType type, ReduceOp op) {
    Blocks.place(in, bytes, out, 0);
  }

  @Override
  public void allGather(Memory in, Memory out) {
    Blocks.place(in, in.size(), out, 0);
  }

  @Override
  public List<byte[]> allGatherBytes(byte[] bytes) {
    return List.of(bytes.clone());
  }

  @Override
  public void sumScatter(Memory in, Memory out, DType type) {
    allGather(in, out);
  }

  @Override
  public void broadcast(Memory data, int root) {}

  @Override
  public void barrier() {}

  @Override
  public void sendRecv(Memory sent, int to, Memory received, int from) {
    throw new AssertionError("a group of one has no peer that passes the argument checks");
  }
}
