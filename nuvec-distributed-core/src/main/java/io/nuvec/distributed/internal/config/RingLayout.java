package io.nuvec.distributed.internal.config;

import java.util.List;

/**
 * A TCP ring.
 *
 * @param hosts each rank's addresses, the same number for all. This rank's have ports, and its
 *     right neighbour's can be dialled; any other may be a placeholder.
 */
public record RingLayout(int rank, List<List<HostPort>> hosts) implements Layout {
  @Override
  public int size() {
    return hosts.size();
  }

  public int left() {
    return (rank + size() - 1) % size();
  }

  public int right() {
    return (rank + 1) % size();
  }

  /** The number of connections to each neighbour. */
  public int width() {
    return hosts.get(rank).size();
  }
}
