package io.nuvec.distributed.internal.jaccl;

import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.control.Awaited;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.control.Decoder;
import io.nuvec.distributed.internal.control.FormingWait;
import io.nuvec.distributed.internal.control.Listener;
import io.nuvec.distributed.internal.control.StarMessage;
import io.nuvec.distributed.internal.link.Sockets;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The coordinator's part: it gathers the other ranks, and tells each where its cables lead. */
final class Hub implements Star {

  private static final int MOST_RANKS_NAMED = 8;

  private final StarRendezvous star;
  private final FormingWait waiting;
  private final JacclLayout layout;
  private final Listener listener;
  private final Map<Integer, Connection> members = new TreeMap<>();
  private final Map<Integer, Join> joined = new TreeMap<>();
  private final Set<Integer> everJoined = new HashSet<>();

  private Deadline nextReport = Deadline.after(Duration.ZERO);

  Hub(StarRendezvous star, Listener listener, FormingWait waiting) {
    this.star = star;
    this.listener = listener;
    this.waiting = waiting;
    layout = star.transport().layout();
  }

  @Override
  public Plan join(Join own) throws IOException {
    waiting.follow(listener);
    joined.put(0, own);
    for (gather(); joined.size() < layout.size(); gather()) {
      waiting.pause(this::absentees, connections().toArray(Connection[]::new));
    }
    List<Plan> plans =
        Plan.forAll(layout, List.copyOf(joined.values()), star.transport().sealsLinks());
    for (Connection member : connections()) {
      member.send(plans.get(member.peer()).encode());
    }
    return plans.get(0);
  }

  @Override
  public List<Connection> connections() {
    return List.copyOf(members.values());
  }

  /** A rank that drops out now costs the others nothing: its next connection takes its place. */
  private void gather() {
    boolean report = nextReport.hasPassed();
    if (report) {
      nextReport = Deadline.after(StarMessage.REPORT_INTERVAL);
    }
    for (int rank = 1; rank < layout.size(); rank++) {
      Connection newer = listener.take(rank, star.join());
      if (newer != null) {
        drop(rank);
        members.put(rank, newer);
      }
    }
    connections().forEach(this::listenTo);
    if (report && joined.size() < layout.size()) {
      byte[] message = absentees().encode(StarMessage.AWAITING.message()).toBytes();
      connections().forEach(member -> tell(member, message));
    }
  }

  private void listenTo(Connection member) {
    int rank = member.peer();
    try {
      for (Decoder in = member.poll(); in != null; in = member.poll()) {
        StarMessage step = in.choice(StarMessage.class);
        if (step == StarMessage.JOIN) {
          int cables = Cable.of(layout, rank).size();
          joined.put(rank, Join.decode(in, cables));
          everJoined.add(rank);
        } else if (step != StarMessage.WAITING) {
          throw step.outOfTurn();
        }
      }
    } catch (IOException e) {
      drop(rank);
    }
  }

  private void tell(Connection member, byte[] message) {
    try {
      member.send(message);
    } catch (IOException e) {
      drop(member.peer());
    }
  }

  private void drop(int rank) {
    Sockets.closeQuietly(members.remove(rank));
    joined.remove(rank);
  }

  /** A rank that left may only have given up on one that never came, so those are named first. */
  private Awaited absentees() {
    List<Integer> absent =
        IntStream.range(1, layout.size())
            .filter(rank -> !joined.containsKey(rank))
            .boxed()
            .toList();
    List<Integer> left = absent.stream().filter(everJoined::contains).toList();
    List<Integer> unseen = absent.stream().filter(rank -> !left.contains(rank)).toList();
    String awaited = name(unseen.isEmpty() ? left : unseen);
    return new Awaited(
        awaited + " did not join the coordinator",
        "rank 0 listens on "
            + layout.coordinator()
            + (left.isEmpty() ? "" : "; " + name(left) + " joined and left again"),
        "Start " + awaited);
  }

  private static String name(List<Integer> ranks) {
    return (ranks.size() == 1 ? "rank " : "ranks ")
        + ranks.stream()
            .limit(MOST_RANKS_NAMED)
            .map(String::valueOf)
            .collect(Collectors.joining(", "))
        + (ranks.size() > MOST_RANKS_NAMED ? " and others" : "");
  }
}
