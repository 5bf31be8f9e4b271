package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupStatus;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.collective.Collectives;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.engine.CallLog;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.engine.Operation;
import io.nuvec.distributed.internal.monitor.Failure;
import io.nuvec.distributed.internal.monitor.Monitor;
import io.nuvec.distributed.internal.util.MemberNames;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Ranks of one generation with links, a gate and a call log of their own. The <em>root</em> has all
 * members. Any other is its <em>child</em>, and one that {@code split} has made is a
 * <em>sub-group</em>.
 */
public class Communicator implements HandleSource, AutoCloseable {
  /** The id of a child that is the library's own, so that its calls stay out of the meters. */
  public static final long UNCOUNTED_CHILD = 0;

  private final GroupHandle handle = new GroupHandle(this);
  private final GroupHandle borrowed = GroupHandle.borrowing(this);
  private final Monitor monitor;
  private final Wiring wiring;
  private final Submissions submissions;
  private final FlightEvents events;
  private final Calls calls;
  private final long generation;
  private final List<Member> members;
  private final Map<String, String> details;
  private final ChildOpener children;
  private final Formation.@Nullable Parent parent;
  private final CompletableFuture<@Nullable Void> released = new CompletableFuture<>();
  private final ChildCalls childCalls = new ChildCalls();

  private volatile @Nullable Membership membership;
  private volatile @Nullable Successors successors;
  private long listedCalls;

  Communicator(Formation formation) {
    monitor = formation.monitor();
    wiring = monitor.wiring();
    submissions = new Submissions(monitor);
    parent = formation.parent() == null ? null : formation.parent().afterForming();
    generation = formation.generation();
    events = new FlightEvents(monitor, generation, parent == null || parent.counted());
    calls = new Calls(this, monitor, formation.collectives(), submissions, events);
    members = formation.members();
    children = new ChildOpener(this, formation.children(), parent);
    details = formation.allDetails();
    monitor.whenEnded(submissions::end);
  }

  /** Starts the monitor, and returns the communicator that now owns all that was formed. */
  public static Communicator start(Formation formation) {
    Communicator started = new Communicator(formation);
    started.startMonitor(formation);
    return started;
  }

  public static Communicator alone(long generation, CallStatistics statistics) {
    return alone(generation, Member.of("0", null), MemberNames.RANKS, statistics);
  }

  public static Communicator alone(
      long generation, Member member, MemberNames names, CallStatistics statistics) {
    return start(Formation.alone(generation, member, names, statistics, null));
  }

  /**
   * The communicator behind a handle on one generation or sub-group, or null for any other group.
   */
  public static @Nullable Communicator behind(Group group) {
    return group instanceof GroupHandle own && own.source() instanceof Communicator fixed
        ? fixed
        : null;
  }

  /** What its owner gets. Its calls stay with this communicator. */
  public Group handle() {
    return handle;
  }

  /** What anyone else gets. Closing it does nothing. */
  public Group borrowedHandle() {
    return borrowed;
  }

  /** Sets where {@link #current} leads once this has failed, or null for nowhere. */
  public void succeedWith(@Nullable Successors next) {
    successors = next;
  }

  /** Makes this a generation of an elastic group, before it is shared. */
  public void belongTo(Membership owner) {
    membership = owner;
  }

  /** Null unless this is a generation of an elastic group. */
  public @Nullable Membership membership() {
    return membership;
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

  @Override
  public long generation() {
    return generation;
  }

  /**
   * The first generation from which this process has been in every one up to this, so that none has
   * worked without it. Where that is in doubt, it is a later one. 0 in a group of fixed size.
   */
  public long memberSince() {
    Membership owner = parent == null ? membership : parent.root().membership;
    return owner == null ? 0 : owner.since();
  }

  /** The same for one process in every generation. In a group of fixed size, its rank. */
  public long processOf(int rank) {
    return membership == null ? rank : membership.processOf(rank);
  }

  /** For messages: {@code rank 2}, or in an elastic group {@code member web-7f (rank 2)}. */
  public String nameOf(int rank) {
    return names().of(rank);
  }

  /** As {@link #nameOf}, and for several ranks at once. */
  public MemberNames names() {
    return monitor.names();
  }

  /**
   * A clause such as {@code rank 1 has been silent for 12 s} for each peer that has missed two
   * heartbeats, the longest silent first. Empty once it is down. Never blocks.
   */
  public List<String> silentMembers() {
    return monitor.silentMembers();
  }

  @Override
  public Group current(Duration wait) {
    Successors next = successors;
    return next == null ? borrowed.current(wait) : next.await(wait).borrowed;
  }

  @Override
  public Calls enter(Operation operation) {
    calls.enter(operation);
    return calls;
  }

  @Override
  public CompletableFuture<Void> submit(Consumer<Group> work) {
    try {
      return submissions.add(() -> work.accept(handle));
    } catch (DistributedException ended) {
      awaitEndOfSubmittedCall();
      throw ended;
    }
  }

  /**
   * Whether this thread runs work that was submitted to this generation or to a sub-group of it.
   */
  public boolean isServedByThisThread() {
    Monitor served = Submissions.servedByThisThread();
    return served != null && served.root().equals(monitor);
  }

  /** Once it is down, waits until no submitted call is still writing to its buffers. */
  public void awaitEndOfSubmittedCall() {
    submissions.awaitEndOfCall();
  }

  @Override
  public void abort(Throwable cause) {
    monitor.abort(cause);
  }

  /** Fails the group, unless it has failed, with exactly this message. Safe from any thread. */
  public void abort(int culprit, String message) {
    monitor.end(new Failure(Failure.Kind.PEER_FAILED, culprit, message));
  }

  public boolean isUp() {
    return monitor.downCause() == null;
  }

  @Override
  public GroupHealth health() {
    return Reports.health(monitor, details, membership);
  }

  @Override
  public GroupStatus status() {
    return Reports.status(monitor, members);
  }

  /**
   * An elastic generation that is down may be closed on the way to the next, which keeps the place.
   */
  @Override
  public void close() {
    Successors next = successors;
    if (next != null) {
      next.close();
    }
    if (membership != null && isUp()) {
      membership.leave();
    }
    disconnect();
    handBack();
  }

  /** Says goodbye, and waits a bounded time until links and ports are free. */
  public void disconnect() {
    end(closed());
  }

  /** As {@link #close}, but later calls keep throwing the cause for which health was down. */
  public void evict() {
    end(Objects.requireNonNullElseGet(monitor.downCause(), this::closed));
    handBack();
  }

  /**
   * Runs the action once, when health turns down for any reason, or at once if it has. It may run
   * on any thread, and must neither block nor close the group.
   */
  public void whenDown(Runnable action) {
    monitor.whenDown(action);
  }

  /** Runs the action once the links are free, or at once if they are. */
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the action.
  public void whenReleased(Runnable action) {
    released.thenRun(action);
  }

  /** Once every rank has called this, ends the group after the highest collective begun. */
  public void supersede(String message) {
    monitor.supersede(message);
  }

  /**
   * Whether it is down only because members of an elastic group joined or left in good order. That
   * is no failure.
   */
  public boolean isSuperseded() {
    Failure cause = monitor.downCause();
    return membership != null
        && cause != null
        && cause.isOrderly()
        && cause.kind() != Failure.Kind.CLOSED;
  }

  /**
   * Keeps a join from ending this generation, on any rank, until the returned action has run or
   * {@code call-timeout} has passed. Goodbyes and failures are not held up.
   *
   * @param onPending runs once a join waits for this, on any thread, and must not block
   */
  public Runnable deferChange(Runnable onPending) {
    return membership == null ? () -> {} : membership.deferChange(onPending);
  }

  public CallLog callLog() {
    return monitor.calls();
  }

  /** The last calls, oldest first, and then those that children have listed. One line each. */
  public List<String> recentCalls() {
    return Stream.concat(callLog().recent().stream().map(Call::numbered), childCalls.lines())
        .toList();
  }

  /**
   * Adds a child's calls since the last time to its root's {@link #recentCalls}, under this name.
   */
  public void listCalls(String caller) {
    if (parent != null && callLog().written() > listedCalls) {
      parent.root().childCalls.add(caller, callLog().recentFrom(listedCalls));
      listedCalls = callLog().written();
    }
  }

  /** False on the {@code mlx} wire. */
  public boolean canOpenChild() {
    return children.canOpen();
  }

  /** Opens a child of all ranks. */
  public Communicator openChild(long id) {
    return openChild(id, IntStream.range(0, size()).boxed().toList());
  }

  /**
   * Forms a child, which can fail without harm to others, and ends when this root does. Several may
   * form at once, on threads of their own. An interrupt cancels forming.
   *
   * @param id tells it from others that are forming or open. Each of its ranks must ask for the
   *     same, in any order, and have closed its last child of that id.
   * @param ranks the root's ranks that it has, in its own order
   * @throws DistributedException if it does not form within {@code form-timeout}, or the root goes
   *     down
   * @throws UnsupportedOperationException if the wire or the topology does not allow it
   */
  public Communicator openChild(long id, List<Integer> ranks) {
    return children.open(id, ranks, null);
  }

  /**
   * Sleeps, with no time limit, until {@link #wake} or until bytes of another rank's next call have
   * arrived. A rank that starts {@code allGatherBytes} wakes every rank that answers in kind.
   *
   * @return true if bytes have arrived, false if only woken
   * @throws DistributedException if the group is or goes down
   */
  public boolean awaitActivity() {
    return calls.awaitActivity();
  }

  /** Ends the current or the next {@link #awaitActivity}. Safe from any thread. */
  public void wake() {
    monitor.exchange().wake();
  }

  @Override
  public String toString() {
    return "rank " + rank() + " of " + size() + ", generation " + generation + " " + details;
  }

  ChildOpener children() {
    return children;
  }

  Monitor monitor() {
    return monitor;
  }

  final void startMonitor(Formation formation) {
    Collectives collectives = formation.collectives();
    Runnable releaseRendezvous = formation.release();
    Runnable release =
        () -> {
          collectives.close();
          releaseRendezvous.run();
          released.complete(null);
        };
    Formation.Parent formedBy = formation.parent();
    if (formedBy == null) {
      monitor.start(release);
    } else if (formedBy.isSplit()) {
      formedBy.monitor().startSubGroup(monitor, formedBy.ranks(), release);
    } else {
      formedBy.monitor().startChild(monitor, formedBy.ranks(), release);
    }
    events.changed();
    monitor.whenDown(events::changed);
  }

  private void end(Failure cause) {
    monitor.end(cause);
    monitor.awaitRelease();
  }

  private void handBack() {
    if (membership != null) {
      membership.handedBack();
    }
  }

  private Failure closed() {
    return new Failure(Failure.Kind.CLOSED, rank(), monitor.ownName() + " closed the group");
  }
}
