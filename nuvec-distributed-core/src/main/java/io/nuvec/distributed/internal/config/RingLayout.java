package io.nuvec.distributed.internal.config;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A TCP ring whose addresses are all listed in advance.
 *
 * @param hosts each rank's addresses, the same number for all. This rank's have ports, and its
 *     right neighbour's can be dialled; any other may be a placeholder.
 * @param listen where this rank binds in place of its own entry, if that was set. Port 0 stands for
 *     the port of the entry.
 */
public record RingLayout(int rank, List<List<HostPort>> hosts, @Nullable HostPort listen)
    implements Layout {
  public RingLayout(int rank, List<List<HostPort>> hosts) {
    this(rank, hosts, null);
  }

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

  /** Where this rank binds: each of its own addresses, as {@link #listen} changes it. */
  public List<HostPort> listenAddresses() {
    HostPort override = listen;
    return hosts.get(rank).stream()
        .map(own -> override == null ? own : override.orPort(own.port()))
        .toList();
  }

  /** Also the number of connections to each neighbour. */
  public int addressesPerRank() {
    return hosts.get(rank).size();
  }
}
