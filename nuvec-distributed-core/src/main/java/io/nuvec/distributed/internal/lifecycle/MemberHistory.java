package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.Membership;
import io.nuvec.distributed.internal.lifecycle.MemberChange.Kind;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The last changes of members. It claims only what this process has seen, and logs an elastic
 * group's.
 */
final class MemberHistory implements GroupObserver {
  private static final Logger log = LoggerFactory.getLogger(MemberHistory.class);
  private static final int KEPT = 64;

  private List<MemberChange> changes = List.of();
  private @Nullable Communicator last;

  /** In a group of fixed size, the rank over which the last generation ended. */
  private @Nullable Integer awaitedRank;

  /** Oldest first. */
  List<MemberChange> changes() {
    return changes;
  }

  @Override
  public void formed(Communicator next) {
    Communicator previous = last;
    last = next;
    List<MemberChange> news = new ArrayList<>();
    if (previous == null || previous.processOf(previous.rank()) != next.processOf(next.rank())) {
      news.add(change(next, next, next.rank(), Kind.JOINED, "this process has started"));
    } else if (next.membership() != null) {
      addElasticChanges(previous, next, news);
    } else if (awaitedRank != null && awaitedRank < next.size()) {
      news.add(change(next, next, awaitedRank, Kind.JOINED, "the group has formed again"));
    }
    awaitedRank = null;
    keep(news);
    if (next.membership() != null && !news.isEmpty()) {
      log.info(
          "Generation {} has size {}: {}",
          next.generation(),
          next.size(),
          news.stream().map(MemberChange::toString).collect(Collectors.joining("; ")));
    }
  }

  /**
   * An elastic group's next generation shows who has really gone, so only a fixed one's failure
   * counts.
   */
  @Override
  public void failed(Communicator group, DistributedException cause) {
    if (group.membership() == null
        && cause instanceof PeerFailedException failure
        && failure.rank() != group.rank()) {
      awaitedRank = failure.rank();
      Kind kind = hasSaidGoodbye(group, failure.rank()) ? Kind.LEFT : Kind.LOST;
      keep(
          List.of(
              change(group, group, failure.rank(), kind, String.valueOf(failure.getMessage()))));
    }
  }

  private static void addElasticChanges(
      Communicator previous, Communicator next, List<MemberChange> news) {
    Membership before = Objects.requireNonNull(previous.membership());
    DistributedException cause = previous.health().cause().orElse(null);
    String why = cause == null ? "it was replaced" : String.valueOf(cause.getMessage());
    if (before.wasDropped()) {
      // It cannot tell how or when others came and went meanwhile.
      news.add(
          change(
              next,
              previous,
              previous.rank(),
              Kind.LOST,
              "the others went on without this process; here, " + why));
      news.add(change(next, next, next.rank(), Kind.JOINED, "this process is back"));
      return;
    }

    for (int rank : ranksOnlyIn(previous, next)) {
      if (before.hasClosed(rank) || (isBlamed(rank, cause) && hasSaidGoodbye(previous, rank))) {
        news.add(change(next, previous, rank, Kind.LEFT, "it said goodbye"));
      } else if (isBlamed(rank, cause)) {
        news.add(change(next, previous, rank, Kind.LOST, why));
      } else {
        news.add(
            change(
                next,
                previous,
                rank,
                Kind.LOST,
                "no goodbye came, and the members regrouped without it"));
      }
    }
    for (int rank : ranksOnlyIn(next, previous)) {
      news.add(change(next, next, rank, Kind.JOINED, "it asked for a place"));
    }
  }

  private static boolean isBlamed(int rank, @Nullable DistributedException cause) {
    return cause instanceof PeerFailedException failure && failure.rank() == rank;
  }

  /**
   * This counts only for the rank that ended the generation: those that stay say goodbye to it too.
   */
  private static boolean hasSaidGoodbye(Communicator group, int rank) {
    return group.health().peers().stream()
        .anyMatch(peer -> peer.rank() == rank && peer.state() == PeerState.LEFT);
  }

  private static List<Integer> ranksOnlyIn(Communicator one, Communicator other) {
    Set<Long> others =
        IntStream.range(0, other.size()).mapToObj(other::processOf).collect(Collectors.toSet());
    return IntStream.range(0, one.size())
        .filter(rank -> !others.contains(one.processOf(rank)))
        .boxed()
        .toList();
  }

  private static MemberChange change(
      Communicator when, Communicator where, int rank, Kind kind, String cause) {
    return new MemberChange(
        when.generation(), Instant.now(), where.members().get(rank), kind, cause);
  }

  private void keep(List<MemberChange> news) {
    int excess = Math.max(0, changes.size() + news.size() - KEPT);
    changes = Stream.concat(changes.stream(), news.stream()).skip(excess).toList();
  }
}
