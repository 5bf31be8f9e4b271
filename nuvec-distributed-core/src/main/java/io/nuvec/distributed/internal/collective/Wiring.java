package io.nuvec.distributed.internal.collective;

import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.engine.Supervisor;
import io.nuvec.distributed.internal.link.Link;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * What a backend has made: this rank's links, and the facts that all ranks choose schedules by.
 *
 * @param linksByPeer both ends of a pair list their links in the same order. On MLX's wire with two
 *     ranks, those from the left come first.
 * @param linksPerNeighbour the most links that any two neighbours have, the same on every rank
 */
public record Wiring(
    Wire wire,
    int rank,
    int size,
    Map<Integer, List<Link>> linksByPeer,
    Graph graph,
    Placement placement,
    int linksPerNeighbour) {

  /** For links that say nothing of hosts, and join either all ranks or only neighbours. */
  public Wiring(
      Wire wire,
      int rank,
      int size,
      Map<Integer, List<Link>> linksByPeer,
      boolean mesh,
      int linksPerNeighbour) {
    this(
        wire,
        rank,
        size,
        linksByPeer,
        mesh ? Graph.MESH : Graph.RING,
        Placement.onOneHost(size),
        linksPerNeighbour);
  }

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

  /** Refuses what MLX has no counterpart for. */
  public void requireNuvecWire(Object feature) {
    if (wire == Wire.MLX) {
      throw new UnsupportedOperationException(
          feature + " needs the nuvec wire, but this ring speaks MLX's");
    }
  }

  public Exchange newExchange(Supervisor supervisor, CallStatistics statistics) {
    return new Exchange(
        IntStream.range(0, size).mapToObj(this::linksTo).toList(),
        wire == Wire.NUVEC,
        placement.spansHosts() && !placement.hasTwoLevels(),
        supervisor,
        statistics);
  }

  /** Which pairs of ranks have links. */
  public enum Graph {
    /** All. */
    MESH,
    /** Neighbours by rank, neighbours by place, and the peers in a {@link Hypercube}. */
    HYPERCUBE,
    /** Neighbours by rank. */
    RING;

    /** The ranks that this one has links to, in order. */
    public List<Integer> peers(Placement placement, int rank) {
      int size = placement.size();
      IntStream further =
          switch (this) {
            case MESH -> IntStream.range(0, size);
            case HYPERCUBE ->
                IntStream.concat(
                    new Hypercube(placement, rank).peers(),
                    IntStream.of(placement.beside(rank, -1), placement.beside(rank, 1)));
            case RING -> IntStream.empty();
          };
      return IntStream.concat(further, IntStream.of((rank + size - 1) % size, (rank + 1) % size))
          .filter(peer -> peer != rank)
          .distinct()
          .sorted()
          .boxed()
          .toList();
    }
  }

  /** What travels on the links. */
  public enum Wire {
    /** Nothing: the group has one rank. */
    NONE,
    MLX,
    NUVEC
  }
}
