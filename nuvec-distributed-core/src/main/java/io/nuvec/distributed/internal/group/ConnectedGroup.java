package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.collective.Arguments;
import io.nuvec.distributed.internal.collective.Call;
import io.nuvec.distributed.internal.collective.CallDescriptor;
import io.nuvec.distributed.internal.collective.CallLog;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.Collectives;
import io.nuvec.distributed.internal.collective.Operation;
import io.nuvec.distributed.internal.collective.SubGroups;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.control.RankNames;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.node.Failure;
import io.nuvec.distributed.internal.node.RankMap;
import io.nuvec.distributed.internal.watch.SoloWatch;
import io.nuvec.distributed.internal.watch.Watch;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A communicator: ranks of one generation with links, a gate and a call log of their own. */
public final class ConnectedGroup implements FormedGroup, SideGroup {

  private final Watch watch;
  private final Wiring wiring;
  private final Calls calls;
  private final long generation;
  private final Map<String, String> details;
  private final @Nullable SideGroups sides;
  private final Formation.@Nullable Parent parent;
  private final CompletableFuture<@Nullable Void> released = new CompletableFuture<>();
  private final SideCalls sideCalls = new SideCalls();
  private volatile List<Member> members;
  private long listedCalls;

  private ConnectedGroup(Formation formation) {
    watch = formation.watch();
    wiring = watch.wiring();
    calls = new Calls(watch, formation.collectives(), new Splitter());
    Formation.Parent formedBy = formation.parent();
    parent = formedBy == null ? null : formedBy.afterForming();
    generation = formation.generation();
    members = formation.members();
    sides = formation.sides();
    details = new LinkedHashMap<>(formation.details());
    details.put("wire", wiring.wire().name().toLowerCase(Locale.ROOT));
    if (wiring.wire() == Wiring.Wire.NUVEC) {
      details.put("wire-version", Integer.toString(wiring.version()));
    }
    String graph = wiring.graph().name().toLowerCase(Locale.ROOT);
    details.put("topology", wiring.size() == 1 ? "single" : graph);
    long hosts = wiring.placement().distinctHosts();
    if (hosts > 1) {
      details.put("hosts", Long.toString(hosts));
    }
    if (formedBy != null && formedBy.isSplit()) {
      details.put("sub-group", RankNames.of(formedBy.ranks().members()));
    }
  }

  /** Starts the watch, and returns the group that now owns all that was formed. */
  public static ConnectedGroup start(Formation formation) {
    Watch watch = formation.watch();
    ConnectedGroup group = new ConnectedGroup(formation);
    Formation.Parent parent = formation.parent();
    Runnable releaseRendezvous = formation.release();
    Runnable release =
        () -> {
          group.calls.close();
          releaseRendezvous.run();
          group.released.complete(null);
        };
    if (parent == null) {
      watch.start(release);
    } else if (parent.isSplit()) {
      parent.watch().startSubGroup(watch, parent.ranks(), release);
    } else {
      parent.watch().startChild(watch, parent.ranks(), release);
    }
    return group;
  }

  public static ConnectedGroup alone(long generation, CallStatistics statistics) {
    return alone(generation, statistics, null);
  }

  @Override
  public int rank() {
    return wiring.rank();
  }

  @Override
  public int size() {
    return wiring.size();
  }

  @Override
  public List<Member> members() {
    return members;
  }

  /** For an owner that knows the members by other ids than their ranks, before it shares this. */
  public void nameMembers(List<Member> named) {
    members = named;
  }

  @Override
  public long generation() {
    return generation;
  }

  @Override
  public Group current(Duration wait) {
    return this;
  }

  @Override
  public CallDescriptor enter(Operation operation) {
    return calls.enter(operation);
  }

  @Override
  public void run(CallDescriptor call) {
    calls.run(call);
  }

  @Override
  public CompletableFuture<Void> submit(Consumer<Group> work) {
    return submit(work, this);
  }

  /** For a wrapper that stands for this generation, and that the work is to be given. */
  public CompletableFuture<Void> submit(Consumer<Group> work, Group handle) {
    Arguments.present(work, "calls");
    return calls.submit(() -> work.accept(handle));
  }

  @Override
  public boolean isServedByThisThread() {
    Watch served = Submissions.servedByThisThread();
    return served != null && served.root().equals(watch);
  }

  @Override
  public void awaitEndOfSubmittedCall() {
    calls.awaitEndOfSubmittedCall();
  }

  @Override
  public void abort(Throwable cause) {
    watch.abort(Arguments.present(cause, "cause"));
  }

  @Override
  public GroupHealth health() {
    Decorators.reached(this);
    Failure cause = watch.downCause();
    GroupHealth health = cause == null ? GroupHealth.up() : GroupHealth.down(cause.toException());
    return health
        .withDetails(details)
        .withPeers(
            IntStream.range(0, size())
                .filter(peer -> peer != rank())
                .mapToObj(this::peer)
                .toList());
  }

  @Override
  public void close() {
    watch.end(closed());
    watch.awaitRelease();
  }

  @Override
  public void evict() {
    Failure cause = watch.downCause();
    watch.end(cause == null ? closed() : cause);
    watch.awaitRelease();
  }

  @Override
  public void whenDown(Runnable action) {
    watch.whenDown(action);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the action.
  public void whenReleased(Runnable action) {
    released.thenRun(action);
  }

  @Override
  public List<String> recentCalls() {
    return Stream.concat(callLog().recent().stream().map(Call::numbered), sideCalls.lines())
        .toList();
  }

  @Override
  public CallLog callLog() {
    return watch.calls();
  }

  @Override
  public void listCalls(String caller) {
    if (parent != null && callLog().written() > listedCalls) {
      parent.root().sideCalls.add(caller, callLog().recentFrom(listedCalls));
      listedCalls = callLog().written();
    }
  }

  @Override
  public int wireVersion() {
    return wiring.version();
  }

  @Override
  public boolean canOpenSide() {
    return sides != null;
  }

  @Override
  public SideGroup openSide() {
    return openSide(FIRST_SIDE, IntStream.range(0, size()).boxed().toList());
  }

  @Override
  public SideGroup openSide(long id, List<Integer> ranks) {
    return openSide(id, ranks, null);
  }

  private SideGroup openSide(long id, List<Integer> ranks, @Nullable Watch splitFrom) {
    if (sides == null) {
      throw new UnsupportedOperationException("only the nuvec wire has side groups");
    }
    if (!ranks.contains(rank())
        || ranks.stream().filter(rank -> rank >= 0 && rank < size()).distinct().count()
            < ranks.size()) {
      throw new IllegalArgumentException(
          "a side group needs distinct ranks below %d, with rank %d among them, but got %s"
              .formatted(size(), rank(), ranks));
    }
    watch.throwIfDown();
    RankMap map = new RankMap(List.copyOf(ranks), ranks.indexOf(rank()));
    Formation.Parent itself = new Formation.Parent(this, map, splitFrom, id != FIRST_SIDE);
    ConnectedGroup side =
        ranks.size() == 1 ? alone(generation, itself.statistics(), itself) : sides.open(id, itself);
    side.nameMembers(ranks.stream().map(members::get).toList());
    return side;
  }

  @Override
  public boolean awaitActivity() {
    return calls.awaitActivity();
  }

  @Override
  public void wake() {
    watch.exchange().wake();
  }

  @Override
  public void abort(String message) {
    abort(rank(), message);
  }

  /** Fails the group, and blames that rank. */
  public void abort(int culprit, String message) {
    watch.end(new Failure(Failure.Kind.PEER_FAILED, culprit, message));
  }

  /** Once every rank has called this, ends the group after the highest collective begun. */
  public void supersede(String message) {
    watch.supersede(message);
  }

  @Override
  public boolean isUp() {
    return watch.downCause() == null;
  }

  /** Whether it is down because it was superseded, or another rank has said goodbye. */
  public boolean endedInOrder() {
    Failure cause = watch.downCause();
    return cause != null && cause.isOrderly() && cause.kind() != Failure.Kind.CLOSED;
  }

  @Override
  public String toString() {
    return "rank " + rank() + " of " + size() + ", generation " + generation + " " + details;
  }

  Watch watch() {
    return watch;
  }

  private static ConnectedGroup alone(
      long generation, CallStatistics statistics, Formation.@Nullable Parent parent) {
    Watch watch = new SoloWatch(statistics);
    Collectives collectives = new Collectives(watch.wiring(), watch.exchange());
    SideGroups sides = (id, itself) -> alone(generation, new CallStatistics(), itself);
    return start(
        new Formation(
            watch,
            collectives,
            generation,
            List.of(Member.of("0", null)),
            Map.of("backend", "none"),
            sides,
            parent,
            () -> {}));
  }

  private GroupHealth.Peer peer(int peer) {
    List<Link> links = wiring.linksTo(peer);
    String transport = links.isEmpty() ? "none" : links.get(0).transport();
    return new GroupHealth.Peer(peer, watch.stateOf(peer), transport);
  }

  private Failure closed() {
    return new Failure(Failure.Kind.CLOSED, rank(), "rank " + rank() + " closed the group");
  }

  /** A sub-group of any depth is a side group of the root, and so may outlive those in between. */
  private final class Splitter implements SubGroups {
    @Override
    public boolean hasRoom() {
      return (parent == null ? watch : parent.watch()).openSubGroups() < MOST_OPEN;
    }

    @Override
    public Group open(long id, List<Integer> ranks) {
      return parent == null
          ? openSide(id, ranks, watch)
          : parent.root().openSide(id, ranks.stream().map(parent.ranks()::member).toList(), watch);
    }
  }
}
