package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.internal.memory.Memory;
import java.util.List;

/**
 * The collectives of one wire. Arguments are already checked, and each method returns once this
 * rank's part is done.
 */
public interface Schedules {
  static Schedules of(Wiring wiring, Exchange exchange) {
    return switch (wiring.wire()) {
      case NONE -> new SoloSchedules();
      case MLX -> new MlxSchedules(wiring, exchange);
      case NUVEC -> new NuvecSchedules(wiring, exchange);
    };
  }

  /** Reduces the first {@code bytes} of {@code in} into {@code out}, which may be the same. */
  void allReduce(Memory in, Memory out, long bytes, DType type, ReduceOp op);

  void allGather(Memory in, Memory out);

  List<byte[]> allGatherBytes(byte[] bytes);

  void sumScatter(Memory in, Memory out, DType type);

  void broadcast(Memory data, int root);

  void barrier();

  /** Either peer may be {@link Call#NOBODY}, and its memory is then not touched. */
  void sendRecv(Memory sent, int to, Memory received, int from);
}
