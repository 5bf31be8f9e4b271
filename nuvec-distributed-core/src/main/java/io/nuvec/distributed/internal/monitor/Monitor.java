package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.engine.Call;
import io.nuvec.distributed.internal.engine.CallLog;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.engine.Exchange;
import io.nuvec.distributed.internal.engine.Supervisor;
import io.nuvec.distributed.internal.monitor.Failure.Kind;
import io.nuvec.distributed.internal.util.MemberNames;
import io.nuvec.distributed.internal.util.PersistentLoop;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Knows whether a communicator is up, and releases everything when it ends.
 *
 * <p>A communicator is <em>down</em> once it cannot go on with all its ranks, and has
 * <em>ended</em> once every call throws. The two differ after a peer has gone in good order: calls
 * that do not need it still work. The first cause of each sticks.
 */
public abstract class Monitor implements Supervisor {
  private static final Logger log = LoggerFactory.getLogger(Monitor.class);

  protected final Wiring wiring;
  protected final MemberNames names;
  protected final CallLog calls;
  protected final CallGate gate = new CallGate();
  protected final Exchange exchange;
  final CallClock clock = new CallClock();
  final Children children = new Children();
  final Teardown teardown = new Teardown(this);

  private final AtomicReference<@Nullable Failure> ending = new AtomicReference<>();
  private final AtomicReference<@Nullable Failure> down = new AtomicReference<>();
  private final CompletableFuture<Failure> downSignal = new CompletableFuture<>();

  /** Whether it ends only because its parent has gone down. */
  volatile boolean endedByParent;

  /** Its ranks, set before it starts, if it is a sub-group. */
  @Nullable RankMap subGroup;

  private volatile @Nullable Monitor parent;
  private volatile Consumer<Failure> whenEnded = cause -> {};

  protected Monitor(Wiring wiring, CallStatistics statistics) {
    this(wiring, MemberNames.RANKS, statistics);
  }

  protected Monitor(Wiring wiring, MemberNames names, CallStatistics statistics) {
    this.wiring = wiring;
    this.names = names;
    calls = new CallLog(wiring.size());
    exchange = wiring.newExchange(this, statistics);
  }

  public final Wiring wiring() {
    return wiring;
  }

  public final MemberNames names() {
    return names;
  }

  public final String ownName() {
    return names.of(wiring.rank());
  }

  public final CallLog calls() {
    return calls;
  }

  public final CallClock clock() {
    return clock;
  }

  public final Exchange exchange() {
    return exchange;
  }

  /**
   * Starts monitoring. {@code release} runs last of all, when no call is or will be running, and
   * again if it runs out of memory.
   */
  public final void start(Runnable release) {
    teardown.finishWith(release);
    onStart();
  }

  /**
   * Starts the monitor of a child communicator, which ends when this one goes down and is released
   * first. Throws instead if this one is down already.
   */
  public final void startChild(Monitor child, RankMap ranks, Runnable release) {
    child.parent = this;
    children.add(
        child,
        ranks,
        () -> {
          throwIfDown();
          child.start(release);
        });
  }

  /** As {@link #startChild} for a sub-group, which goes on after a goodbye of some other rank. */
  public final void startSubGroup(Monitor child, RankMap ranks, Runnable release) {
    child.subGroup = ranks;
    startChild(child, ranks, release);
  }

  /** The monitor of the communicator that has all members of this generation. */
  public final Monitor root() {
    return Objects.requireNonNullElse(parent, this);
  }

  public final long openSubGroups() {
    return children.openSubGroups();
  }

  /**
   * How long a call may wait with no progress. A group of one has no settings, and takes its
   * parent's or the default.
   */
  public Duration callTimeout() {
    Monitor whole = parent;
    return whole == null ? Duration.ofMinutes(10) : whole.callTimeout();
  }

  public final boolean isInCall() {
    return gate.isInCall();
  }

  /**
   * Gives this thread the links until it leaves. False if another is in a call, or they are gone.
   */
  public final boolean tryEnter() {
    return gate.enter();
  }

  public final void leave() {
    gate.leave();
  }

  /** Throws if the call that has just begun can never finish. */
  public void admit() {}

  /** Ends the communicator in good order, as soon as all ranks can stop at the same collective. */
  public void supersede(String message) {
    end(own(Kind.SUPERSEDED, message));
  }

  /** Ends the communicator, unless it has ended, and returns whichever cause came first. */
  public final Failure end(Failure cause) {
    if (setEnding(explained(cause))) {
      onEnd();
      // A call whose bytes keep moving would otherwise notice only after many more of them.
      exchange.nudge();
      exchange.wake();
      signalDown();
    }
    return Objects.requireNonNull(ending.get());
  }

  /** As {@link #end}, for the thread in a call to throw. */
  public DistributedException fail(Failure cause) {
    return end(cause).toException();
  }

  /** Fails the communicator over an error of the application. */
  public final void abort(Throwable cause) {
    if (!hasEnded()) {
      String message = ownName() + " aborted the group: " + cause;
      DistributedException unused =
          fail(new Failure(Kind.PEER_FAILED, wiring.rank(), message, cause));
    }
  }

  public final boolean hasEnded() {
    return ending.get() != null;
  }

  public final void throwIfEnded() {
    Failure failure = ending.get();
    if (failure != null) {
      throw failure.toException();
    }
  }

  /** Sets the one action that follows the end. It may run many times, and must not block. */
  public final void whenEnded(Consumer<Failure> action) {
    whenEnded = action;
  }

  public final Failure interrupted() {
    return own(Kind.CLOSED, ownName() + " was interrupted in a call");
  }

  public final @Nullable Failure downCause() {
    return down.get();
  }

  public final void throwIfDown() {
    Failure cause = down.get();
    if (cause != null) {
      throw cause.toException();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The action's failure is logged.
  public final void whenDown(Runnable action) {
    downSignal
        .thenRun(action)
        .exceptionally(
            e -> {
              log.error("a listener to the group's failure threw", e);
              return null;
            });
  }

  /** After {@link #end}, waits a bounded time until links and ports are free. */
  public final void awaitRelease() {
    teardown.await();
  }

  /** By rank, the silence of each peer whose heartbeats come here. Safe from any thread. */
  public SortedMap<Integer, Silence> silences() {
    return Collections.emptySortedMap();
  }

  /** A clause for each peer whose heartbeats are overdue, the longest silent first. */
  public final List<String> silentMembers() {
    return WaitMessages.silentMembers(this);
  }

  /** By rank, as last heard. Safe from any thread. */
  public List<RankProgress> progress() {
    List<RankProgress> all =
        new ArrayList<>(Collections.nCopies(wiring.size(), RankProgress.AT_START));
    all.set(
        wiring.rank(),
        RankProgress.of(
            calls, RankProgress.Activity.BETWEEN_CALLS, CallClock.Reading.NONE, Map.of()));
    return all;
  }

  /** See {@link io.nuvec.distributed.GroupStatus#straggler}. Safe from any thread. */
  public OptionalInt straggler() {
    return OptionalInt.empty();
  }

  /** The same on all ranks, and for no other communicator. Zero on a wire that has none. */
  public long session() {
    return 0;
  }

  public PeerState stateOf(int peer) {
    Failure cause = down.get();
    if (cause == null) {
      return PeerState.UP;
    }
    return cause.kind() == Kind.PEER_FAILED && cause.rank() == peer
        ? PeerState.FAILED
        : PeerState.UNKNOWN;
  }

  @Override
  public void checkAlive() {
    throwIfEnded();
    if (Thread.currentThread().isInterrupted()) {
      throw fail(interrupted());
    }
  }

  @Override
  public void resumed() {}

  @Override
  public RuntimeException linkBroke(int peer, IOException cause) {
    return fail(Failure.lostLink(names, wiring.rank(), peer, cause));
  }

  @Override
  public RuntimeException callsDiffer(int peer, Call theirs) {
    Call sameNumber = theirs.isCollective() ? calls.collective(theirs.number()) : null;
    Call mine = sameNumber == null || sameNumber.equals(theirs) ? calls.current() : sameNumber;
    return fail(own(Kind.MISMATCH, Diagnosis.difference(names, wiring.rank(), mine, peer, theirs)));
  }

  /** Sees to it that some thread takes {@link #step}s from now on, or else from {@link #onEnd}. */
  protected abstract void onStart();

  /** Has that thread take its next step soon. */
  protected abstract void onEnd();

  /** Looks once at the peers of a communicator that has not ended. Never blocks. */
  protected abstract void lookAtPeers();

  /** What the peers are told as the communicator ends. */
  ShutdownNotice shutdownNotice() {
    return ShutdownNotice.SILENT;
  }

  /** Never blocks, and returns false once everything is released. */
  protected final boolean step() {
    if (ending.get() == null) {
      lookAtPeers();
    }
    Failure cause = ending.get();
    if (cause == null) {
      return true;
    }
    // Whoever ended it may have run out of memory on the way.
    signalDown();
    return teardown.advance(cause);
  }

  /** For a communicator on no node: a thread that takes a step at this interval, or if unparked. */
  protected final Thread newThread(Duration interval) {
    return PersistentLoop.thread(
        "nuvec-monitor-" + wiring.rank(),
        () -> {
          if (!step()) {
            return false;
          }
          LockSupport.parkNanos((ending.get() == null ? interval : Teardown.PAUSE).toNanos());
          return true;
        },
        thrown -> end(Failure.crashed(names, wiring.rank(), thrown)));
  }

  final @Nullable Failure ending() {
    return ending.get();
  }

  protected final void markDown(Failure cause) {
    down.compareAndSet(null, explained(cause));
    signalDown();
  }

  final Failure own(Kind kind, String message) {
    return new Failure(kind, wiring.rank(), message);
  }

  protected final Failure timedOut(Duration limit, String why) {
    return own(Kind.TIMEOUT, WaitMessages.timedOut(this, limit, why));
  }

  protected final void logLongWait(long nanos, String why) {
    String message = WaitMessages.stillWaiting(this, Duration.ofNanos(nanos), why);
    log.warn("{}", explained(own(Kind.TIMEOUT, message)).text());
  }

  /** Down comes first, so that no caller catches the failure and then finds the group healthy. */
  private synchronized boolean setEnding(Failure cause) {
    down.compareAndSet(null, cause);
    return ending.compareAndSet(null, cause);
  }

  private Failure explained(Failure cause) {
    return (subGroup == null ? cause : cause.inSubGroup(subGroup)).withMemberId(names);
  }

  private void signalDown() {
    Failure cause = Objects.requireNonNull(down.get());
    Failure ended = ending.get();
    children.end(cause, ended);
    if (ended != null) {
      whenEnded.accept(ended);
    }
    if (downSignal.complete(cause)) {
      log.debug("rank {} is down: {}", wiring.rank(), cause.message());
    }
  }
}
