package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.internal.link.Link;
import java.util.List;
import java.util.Map;

/**
 * What a backend has made: this rank's links, and the facts that all ranks choose schedules by.
 *
 * @param version of the nuvec wire, and else 0
 * @param linksByPeer both ends of a pair list their links in the same order. On MLX's wire with two
 *     ranks, those from the left come first.
 * @param mesh whether every pair of ranks has a link; otherwise only neighbours have
 * @param linksPerNeighbour the most links that any two neighbours have, the same on every rank
 */
public record Wiring(
    Wire wire,
    int version,
    int rank,
    int size,
    Map<Integer, List<Link>> linksByPeer,
    boolean mesh,
    int linksPerNeighbour) {

  public List<Link> linksTo(int peer) {
    return linksByPeer.getOrDefault(peer, List.of());
  }

  public List<Link> links() {
    return linksByPeer.values().stream().flatMap(List::stream).toList();
  }

  public int left() {
    return (rank + size - 1) % size;
  }

  public int right() {
    return (rank + 1) % size;
  }

  /** What travels on the links. */
  public enum Wire {
    /** Nothing: the group has one rank. */
    NONE,
    MLX,
    NUVEC
  }
}
