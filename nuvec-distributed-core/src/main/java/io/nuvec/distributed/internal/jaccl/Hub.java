package io.nuvec.distributed.internal.jaccl;

import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.control.Awaited;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.control.Decoder;
import io.nuvec.distributed.internal.control.Listener;
import io.nuvec.distributed.internal.link.Sockets;
import io.nuvec.distributed.internal.noise.Primitives;
import io.nuvec.distributed.internal.verbs.Endpoint;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The coordinator's part: it gathers the other ranks, and tells each where its cables lead. */
final class Hub implements Star {
  private static final int SECRET_BYTES = 32;
  private static final int MOST_RANKS_NAMED = 8;

  private final JacclContext context;
  private final JacclLayout layout;
  private final Listener listener;
  private final Map<Integer, Connection> members = new TreeMap<>();
  private final Map<Integer, Joiner> joined = new TreeMap<>();
  private final Set<Integer> everJoined = new HashSet<>();

  /** The step that each member has reported since the last meeting. */
  private final Map<Integer, Step> reached = new TreeMap<>();

  private Deadline nextReport = Deadline.after(Duration.ZERO);

  Hub(JacclContext context, Listener listener) {
    this.context = context;
    this.listener = listener;
    layout = context.layout();
  }

  @Override
  public Plan join(long previousGeneration, List<Endpoint> endpoints) throws IOException {
    joined.put(0, new Joiner(previousGeneration, endpoints));
    for (gather(); joined.size() < layout.size(); gather()) {
      context.pause(this::absentees, connections());
    }
    long session = Primitives.randomLong();
    long generation =
        1 + joined.values().stream().mapToLong(Joiner::previousGeneration).max().orElseThrow();
    byte[] secret = Primitives.randomBytes(context.sealsLinks() ? SECRET_BYTES : 0);
    Map<Cable, Endpoint> ends = endpointsByCable();
    for (Connection member : connections()) {
      member.send(new Plan(session, generation, secret, farEnds(member.peer(), ends)).encode());
    }
    return new Plan(session, generation, secret, farEnds(0, ends));
  }

  @Override
  public void meet(Step step) throws IOException, Abandoned {
    for (check(); reached.size() < members.size(); check()) {
      context.pause(() -> context.stalledOn(without(reached).get(0)), connections());
    }
    for (Step reported : reached.values()) {
      if (reported != step) {
        throw reported.outOfTurn();
      }
    }
    reached.clear();
    for (Connection member : connections()) {
      member.send(step.message().toBytes());
    }
  }

  @Override
  public void check() throws IOException, Abandoned {
    for (Connection member : connections()) {
      for (Decoder message = member.poll(); message != null; message = member.poll()) {
        Step step = Step.read(message);
        if (step != Step.WAITING && reached.put(member.peer(), step) != null) {
          throw step.outOfTurn();
        }
      }
    }
  }

  @Override
  public Collection<Connection> connections() {
    return members.values();
  }

  /** A rank that drops out now costs the others nothing: its next connection takes its place. */
  private void gather() {
    boolean report = nextReport.hasPassed();
    if (report) {
      nextReport = Deadline.after(Step.REPORT_INTERVAL);
    }
    for (int rank = 1; rank < layout.size(); rank++) {
      Connection newer = listener.take(rank, context.join());
      if (newer != null) {
        drop(rank);
        members.put(rank, newer);
      }
    }
    List.copyOf(connections()).forEach(this::listenTo);
    if (report && joined.size() < layout.size()) {
      byte[] message = absentees().encode(Step.AWAITING.message()).toBytes();
      List.copyOf(connections()).forEach(member -> tell(member, message));
    }
  }

  private void listenTo(Connection member) {
    int rank = member.peer();
    try {
      for (Decoder in = member.poll(); in != null; in = member.poll()) {
        Step step = in.choice(Step.class);
        if (step == Step.JOIN) {
          int cables = Cable.of(layout, rank).size();
          joined.put(rank, new Joiner(in.i64(), Plan.decodeEndpoints(in, cables)));
          everJoined.add(rank);
        } else if (step != Step.WAITING) {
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

  private Map<Cable, Endpoint> endpointsByCable() {
    Map<Cable, Endpoint> ends = new HashMap<>();
    joined.forEach(
        (rank, joiner) -> {
          List<Cable> cables = Cable.of(layout, rank);
          for (int i = 0; i < cables.size(); i++) {
            ends.put(cables.get(i), joiner.endpoints().get(i));
          }
        });
    return ends;
  }

  private List<Endpoint> farEnds(int rank, Map<Cable, Endpoint> ends) {
    return Cable.of(layout, rank).stream()
        .map(cable -> Objects.requireNonNull(ends.get(cable.reversed())))
        .toList();
  }

  /** A rank that left may only have given up on one that never came, so those are named first. */
  private Awaited absentees() {
    List<Integer> absent = without(joined);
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

  private List<Integer> without(Map<Integer, ?> present) {
    return IntStream.range(1, layout.size())
        .filter(rank -> !present.containsKey(rank))
        .boxed()
        .toList();
  }

  private record Joiner(long previousGeneration, List<Endpoint> endpoints) {}
}
