package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.Acceptor;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Purpose;
import io.nuvec.distributed.internal.net.Refusal;
import io.nuvec.distributed.internal.net.WaitReason;
import io.nuvec.distributed.internal.rendezvous.Negotiation.Decider;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.RankNames;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * The coordinator's part: it gathers the other ranks, and sends each its plan.
 *
 * <p>A second process that claims a rank is either the successor of one whose host has vanished, or
 * a mistake. It waits as a rival, and takes over only if the first ends or falls silent.
 */
final class Hub implements Star {

  private static final int LONGEST_PART = 60_000;

  private final Acceptor listener;
  private final Purpose purpose;
  private final int size;
  private final HostPort address;
  private final FormingWait waiting;
  private final Map<Integer, Joiner> members = new TreeMap<>();
  private final Map<Integer, Joiner> rivals = new TreeMap<>();
  private final Set<Integer> everJoined = new HashSet<>();
  private List<Joiner> planned = List.of();

  /** Kept, since the two may give up before this rank does. */
  private String lastRivalry = "";

  private Deadline nextReport = Deadline.after(Duration.ZERO);

  Hub(Acceptor listener, Purpose purpose, int size, HostPort address, FormingWait waiting) {
    this.listener = listener;
    this.purpose = purpose;
    this.size = size;
    this.address = address;
    this.waiting = waiting;
  }

  @Override
  public Decoder join(byte[] own, Decider planner) throws IOException {
    waiting.follow(listener);
    try {
      for (gather(); !absent().isEmpty(); gather()) {
        waiting.pause(this::absentees, connections().toArray(Connection[]::new));
      }
    } catch (DistributedConfigurationException e) {
      if (Refusal.isOfAnotherVersion(e)) {
        gather();
        byte[] refused =
            StarMessage.REFUSED.message().text(String.valueOf(e.getMessage())).toBytes();
        members.values().forEach(member -> member.tell(refused));
      }
      throw e;
    }
    dismissRivals();
    planned = List.copyOf(members.values());
    List<Decoder> joins = new ArrayList<>(List.of(contentOf(own)));
    planned.forEach(member -> joins.add(Objects.requireNonNull(member.join())));
    List<byte[]> plans = planner.decide(joins);
    for (Connection member : connections()) {
      send(plans.get(member.peer()), member);
    }
    return contentOf(plans.get(0));
  }

  @Override
  public void keepAlive() throws IOException {
    gather();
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
    Star.super.close();
    dismissRivals();
  }

  /** A rank that drops out before the plan costs the others nothing. */
  private void gather() {
    for (int rank = 1; rank < size; rank++) {
      attendTo(rank);
    }
    if (nextReport.hasPassed()) {
      nextReport = Deadline.after(StarMessage.REPORT_INTERVAL);
      report();
    }
  }

  private void attendTo(int rank) {
    Joiner member = members.remove(rank);
    Joiner rival = rivals.remove(rank);
    if (member != null) {
      member.listen();
    }
    Connection newer = listener.take(rank, purpose);
    if (newer != null) {
      if (rival != null) {
        rival.dismiss();
      }
      rival = new Joiner(newer, Star.silenceLimit(size));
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
    return IntStream.range(1, size).filter(rank -> !isPresent(rank)).boxed().toList();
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
    String awaited = RankNames.of(unseen.isEmpty() ? left : unseen);
    return new WaitReason(
        awaited + " did not join the coordinator",
        "rank 0 listens on "
            + address
            + (left.isEmpty() ? "" : "; " + RankNames.of(left) + " joined and left again")
            + (lastRivalry.isEmpty() ? "" : "; " + lastRivalry),
        (lastRivalry.isEmpty() ? "Start " : "Give every process a rank of its own, start ")
            + awaited);
  }

  private static String rivalry(int rank, Joiner member, Joiner rival) {
    return "two processes claim rank %d, from %s and from %s".formatted(rank, member, rival);
  }

  private static void send(byte[] plan, Connection member) throws IOException {
    if (plan.length <= LONGEST_PART) {
      member.send(plan);
      return;
    }
    for (int start = 0; start < plan.length; start += LONGEST_PART) {
      int end = Math.min(start + LONGEST_PART, plan.length);
      member.send(
          StarMessage.PART
              .message()
              .bytes(Arrays.copyOfRange(plan, start, end))
              .flag(end == plan.length)
              .toBytes());
    }
  }

  private static Decoder contentOf(byte[] message) throws ProtocolException {
    Decoder decoder = new Decoder(message);
    decoder.choice(StarMessage.class);
    return decoder;
  }
}
