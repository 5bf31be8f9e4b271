package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.monitor.Roster;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Identity;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.net.Refusal;
import io.nuvec.distributed.internal.net.WaitReason;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.Encoder;
import io.nuvec.distributed.internal.util.RankNames;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * The coordinator's part: it gathers the other ranks, and sends them the plan.
 *
 * <p>A second process that claims a rank is either the successor of one whose host has vanished, or
 * a mistake. It waits as a rival, and takes over only if the first ends or falls silent.
 */
final class Hub extends Star {
  private final Acceptor acceptor;
  private final Map<Integer, Joiner> members = new TreeMap<>();
  private final Map<Integer, Joiner> rivals = new TreeMap<>();
  private final Set<Integer> everJoined = new HashSet<>();
  private List<Joiner> planned = List.of();

  /** Kept for the error, since the two may give up before this rank does. */
  private String lastRivalry = "";

  Hub(
      Identity self,
      Acceptor acceptor,
      Purpose purpose,
      HostPort coordinator,
      FormingWait waiting) {
    super(self, purpose, coordinator, waiting);
    this.acceptor = acceptor;
  }

  @Override
  Decoder awaitPlan(Join own) throws IOException {
    waiting.follow(acceptor);
    try {
      for (attend(); !absent().isEmpty(); attend()) {
        waiting.pause(this::absentees, connections().toArray(Connection[]::new));
      }
    } catch (DistributedConfigurationException e) {
      if (Refusal.isOfAnotherVersion(e)) {
        attend();
        byte[] refused =
            StarMessage.REFUSED.message().text(String.valueOf(e.getMessage())).toBytes();
        members.values().forEach(member -> member.tell(refused));
      }
      throw e;
    }
    dismissRivals();
    planned = List.copyOf(members.values());
    Encoder fields = own.encode(StarMessage.PLAN.message().i64(Roster.newSession()));
    planned.forEach(member -> Objects.requireNonNull(member.join()).encode(fields));
    Decoder plan = new Decoder(fields.toBytes());
    for (Connection member : connections()) {
      member.send(plan.message());
    }
    plan.kindOr(StarMessage.UNKNOWN);
    return plan;
  }

  @Override
  void keepAlive() throws IOException {
    attend();
    for (Joiner member : planned) {
      if (member.isGone()) {
        throw new IOException("rank " + member.connection().peer() + " left the coordinator");
      }
    }
  }

  @Override
  public List<Connection> connections() {
    return members.values().stream()
        .filter(member -> !member.isGone())
        .map(Joiner::connection)
        .toList();
  }

  private void dismissRivals() {
    rivals.values().forEach(Joiner::dismiss);
    rivals.clear();
  }

  @Override
  public void close() {
    super.close();
    dismissRivals();
  }

  /** A rank that drops out before the plan costs the others nothing. */
  private void attend() {
    for (int rank = 1; rank < self.size(); rank++) {
      attendTo(rank);
    }
    if (reportIsDue()) {
      report();
    }
  }

  private void attendTo(int rank) {
    Joiner member = members.remove(rank);
    Joiner rival = rivals.remove(rank);
    if (member != null) {
      member.listen();
    }
    Connection newer = acceptor.take(rank, purpose);
    if (newer != null) {
      if (rival != null) {
        rival.dismiss();
      }
      rival = new Joiner(newer, silenceLimit);
      if (member != null) {
        member.challenge();
      }
    }
    if (rival != null) {
      rival.listen();
    }
    if (rival != null && !rival.isGone()) {
      if (member == null || member.isGone() || member.isSilent()) {
        Optional.ofNullable(member).ifPresent(Joiner::dismiss);
        member = rival;
      } else {
        rivals.put(rank, rival);
        if (!member.isChallenged()) {
          lastRivalry = rivalry(rank, member, rival);
        }
      }
    }
    if (member != null && !member.isGone()) {
      members.put(rank, member);
      if (member.join() != null) {
        everJoined.add(rank);
      }
    }
  }

  private void report() {
    if (!planned.isEmpty()) {
      planned.forEach(member -> member.tell(StarMessage.WAITING.message().toBytes()));
    } else if (!absent().isEmpty()) {
      byte[] message = absentees().encode(StarMessage.AWAITING.message()).toBytes();
      members.values().forEach(member -> member.tell(message));
    }
    rivals.forEach(
        (rank, rival) -> {
          WaitReason taken =
              new WaitReason(
                  "this process was not let in as rank " + rank,
                  rivalry(rank, Objects.requireNonNull(members.get(rank)), rival),
                  "Give every process a rank of its own");
          rival.tell(taken.encode(StarMessage.AWAITING.message()).toBytes());
        });
  }

  private List<Integer> absent() {
    return IntStream.range(1, self.size()).filter(rank -> !isPresent(rank)).boxed().toList();
  }

  private boolean isPresent(int rank) {
    Joiner member = members.get(rank);
    return member != null && member.join() != null && !member.isChallenged() && !member.isGone();
  }

  /** A rank that left may only have given up on one that never came, so those are named first. */
  private WaitReason absentees() {
    List<Integer> absent = absent();
    List<Integer> left = absent.stream().filter(everJoined::contains).toList();
    List<Integer> unseen = absent.stream().filter(rank -> !left.contains(rank)).toList();
    String missing = RankNames.of(unseen.isEmpty() ? left : unseen);
    return new WaitReason(
        missing + " did not join the coordinator",
        "rank 0 listens on "
            + coordinator
            + (left.isEmpty() ? "" : "; " + RankNames.of(left) + " joined and left again")
            + (lastRivalry.isEmpty() ? "" : "; " + lastRivalry),
        (lastRivalry.isEmpty() ? "Start " : "Give every process a rank of its own, start ")
            + missing,
        absent);
  }

  private static String rivalry(int rank, Joiner member, Joiner rival) {
    return "two processes claim rank %d, from %s and from %s".formatted(rank, member, rival);
  }
}
