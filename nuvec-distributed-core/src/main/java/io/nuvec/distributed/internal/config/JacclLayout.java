package io.nuvec.distributed.internal.config;

import java.util.List;

/**
 * Ranks joined by RDMA cables.
 *
 * @param devices entry [i][j] names rank i's devices that lead to rank j, one per cable. It is as
 *     long as [j][i], and empty where the chosen topology uses no link.
 * @param mesh whether every pair is linked, or else only neighbours, all by equally many cables
 */
public record JacclLayout(
    int rank,
    List<List<List<String>>> devices,
    boolean mesh,
    HostPort coordinator,
    QueuePairChoice queuePair)
    implements Layout {
  @Override
  public int size() {
    return devices.size();
  }

  /** The setting {@code jaccl.queue-pair}. */
  public enum QueuePairChoice {
    AUTO,
    UC,
    RC
  }
}
