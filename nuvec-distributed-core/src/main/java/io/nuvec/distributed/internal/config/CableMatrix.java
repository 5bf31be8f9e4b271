package io.nuvec.distributed.internal.config;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.JacclLayout.QueuePairChoice;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * The cables between ranks, and the choice between a mesh and a ring of them.
 *
 * @param devices a square matrix
 * @param rows where each rank's row was written
 * @param prefersRing whether the file itself asks for a ring
 */
record CableMatrix(
    List<List<List<String>>> devices, List<? extends Position> rows, boolean prefersRing) {
  int size() {
    return devices.size();
  }

  /** As in MLX: the mesh, unless the ring is preferred or is all there is. */
  JacclLayout layoutFor(
      int rank,
      boolean preferRing,
      HostPort coordinator,
      QueuePairChoice queuePair,
      OptionalInt gidIndex) {
    checkBothEndsAgree();
    Optional<DistributedConfigurationException> noRing = whyNoRing();
    boolean mesh = isMesh() && (noRing.isPresent() || !(preferRing || prefersRing));
    if (!mesh && noRing.isPresent()) {
      throw noRing.get();
    }
    return new JacclLayout(
        rank, mesh ? devices : neighboursOnly(), mesh, coordinator, queuePair, gidIndex);
  }

  private int cables(int from, int to) {
    return devices.get(from).get(to).size();
  }

  private int right(int rank) {
    return (rank + 1) % size();
  }

  private void checkBothEndsAgree() {
    for (int from = 0; from < size(); from++) {
      if (cables(from, from) > 0) {
        throw rows.get(from)
            .error(
                "rank %s has a device that leads to itself. Put null at position %s of its row.",
                from, from);
      }
      for (int to = 0; to < from; to++) {
        if (cables(from, to) != cables(to, from)) {
          throw rows.get(from)
              .error(
                  "the link between ranks %s and %s has the devices %s at one end and %s at the"
                      + " other. Name one device at each end of every cable.",
                  to, from, devices.get(to).get(from), devices.get(from).get(to));
        }
      }
    }
  }

  private boolean isMesh() {
    return size() <= Limits.MESH_RANKS
        && ranks().allMatch(from -> ranks().allMatch(to -> from == to || cables(from, to) > 0));
  }

  private Optional<DistributedConfigurationException> whyNoRing() {
    for (int rank = 0; rank < size(); rank++) {
      int cables = cables(rank, right(rank));
      if (cables == 0 || cables != cables(0, 1)) {
        String problem =
            cables == 0
                ? "there is no link between ranks %s and %s".formatted(rank, right(rank))
                : "ranks %s and %s are linked by %s cables, but ranks 0 and 1 by %s"
                    .formatted(rank, right(rank), cables, cables(0, 1));
        return Optional.of(
            rows.get(rank)
                .error(
                    "%s. For a ring, link each rank to the next, and the last to the first, by"
                        + " equally many cables. For a mesh of up to %s ranks, link every pair.",
                    problem, Limits.MESH_RANKS));
      }
    }
    return Optional.empty();
  }

  private List<List<List<String>>> neighboursOnly() {
    return ranks()
        .mapToObj(from -> ranks().mapToObj(to -> ringDevices(from, to)).toList())
        .toList();
  }

  private List<String> ringDevices(int from, int to) {
    return right(from) == to || right(to) == from ? devices.get(from).get(to) : List.of();
  }

  private IntStream ranks() {
    return IntStream.range(0, size());
  }
}
