package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.Backend;
import java.util.List;
import java.util.OptionalInt;

/**
 * Ranks joined by RDMA cables.
 *
 * @param devices entry [i][j] names rank i's devices that lead to rank j, one per cable. It is as
 *     long as [j][i], and empty where the chosen topology uses no link.
 * @param mesh whether every pair is linked, or else only neighbours, all by equally many cables
 * @param gidIndex the entry to use in each device's GID table, or empty to choose one
 */
public record JacclLayout(
    int rank,
    List<List<List<String>>> devices,
    boolean mesh,
    HostPort coordinator,
    QueuePairChoice queuePair,
    OptionalInt gidIndex)
    implements Layout {
  public JacclLayout(
      int rank,
      List<List<List<String>>> devices,
      boolean mesh,
      HostPort coordinator,
      QueuePairChoice queuePair) {
    this(rank, devices, mesh, coordinator, queuePair, OptionalInt.empty());
  }

  @Override
  public Backend backend() {
    return Backend.JACCL;
  }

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
