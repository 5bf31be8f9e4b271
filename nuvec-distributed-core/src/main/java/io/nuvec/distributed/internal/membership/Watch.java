package io.nuvec.distributed.internal.membership;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupHealth.PeerState;
import io.nuvec.distributed.internal.collective.Call;
import io.nuvec.distributed.internal.collective.CallLog;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.Exchange;
import io.nuvec.distributed.internal.collective.Supervisor;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.Sockets;
import io.nuvec.distributed.internal.membership.Failure.Kind;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds a group's fate, watches its peers on a thread, and releases everything when it ends.
 *
 * <p>A group is <em>down</em> once it cannot go on with all its ranks, and has <em>ended</em> once
 * every call throws. The two differ after a peer has gone in good order: calls that do not need it
 * still work. The first cause of each sticks.
 */
public abstract sealed class Watch implements Supervisor
    permits Membership, NeighbourWatch, SoloWatch {
  private static final Logger log = LoggerFactory.getLogger(Watch.class);
  private static final Duration DRAIN_LIMIT = Duration.ofMillis(250);
  private static final Duration RELEASE_LIMIT = Duration.ofMillis(1500);

  final Wiring wiring;
  final CallLog calls;
  final CallGate gate = new CallGate();
  final Exchange exchange;

  private final AtomicReference<@Nullable Failure> ending = new AtomicReference<>();
  private final AtomicReference<@Nullable Failure> down = new AtomicReference<>();
  private final CompletableFuture<Failure> downSignal = new CompletableFuture<>();
  private final CountDownLatch released = new CountDownLatch(1);
  private Runnable release = () -> {};
  private volatile @Nullable Watch side;

  Watch(Wiring wiring, CallStatistics statistics) {
    this.wiring = wiring;
    calls = new CallLog(wiring.size());
    exchange = new Exchange(wiring, this, statistics);
  }

  public final Wiring wiring() {
    return wiring;
  }

  public final CallLog calls() {
    return calls;
  }

  public final Exchange exchange() {
    return exchange;
  }

  /** Starts watching. {@code release} runs last of all, when no call is or will be running. */
  public final void start(Runnable release) {
    this.release = release;
    onStart();
  }

  /**
   * After a goodbye, keeps this group up until its side group has caught up with the leaver too.
   * Going down ends the side group, and would cut off a call that the leaver has finished.
   */
  public final void waitFor(Watch sideGroup) {
    side = sideGroup;
  }

  /** Gives this thread the links, until it leaves the gate that is returned. */
  public final CallGate enter() {
    if (!gate.enter()) {
      throw Objects.requireNonNull(ending.get()).toException();
    }
    Failure failure = ending.get();
    if (failure != null) {
      gate.leave();
      throw failure.toException();
    }
    return gate;
  }

  /** Throws if the call that has just begun can never finish. */
  public void admit() {}

  /** Ends the group, unless it has ended, and returns whichever cause came first. */
  public final Failure end(Failure cause) {
    if (setEnding(cause)) {
      signalDown();
      onEnd();
      exchange.wake();
    }
    return Objects.requireNonNull(ending.get());
  }

  /** As {@link #end}, for the thread in a call to throw. */
  public DistributedException fail(Failure cause) {
    return end(cause).toException();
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
    awaitUninterruptibly(released, RELEASE_LIMIT);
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
  public final void checkAlive() {
    Failure failure = ending.get();
    if (failure != null) {
      throw failure.toException();
    }
    if (Thread.currentThread().isInterrupted()) {
      throw fail(own(Kind.CLOSED, "rank " + wiring.rank() + " was interrupted in a call"));
    }
  }

  @Override
  public void resumed() {}

  @Override
  public RuntimeException linkBroke(int peer, IOException cause) {
    return fail(lost(peer, cause));
  }

  @Override
  public RuntimeException callsDiffer(int peer, Call theirs) {
    Call sameNumber = theirs.isCollective() ? calls.collective(theirs.number()) : null;
    Call mine = sameNumber == null || sameNumber.equals(theirs) ? calls.current() : sameNumber;
    return fail(own(Kind.MISMATCH, Diagnosis.difference(wiring.rank(), mine, peer, theirs)));
  }

  abstract void onStart();

  /** Has the watching thread notice that the group has ended. */
  abstract void onEnd();

  /** Returns once the group has ended. */
  abstract void watch() throws IOException;

  /** Tells the peers that the group has failed, while a call may still be running. */
  void announceFailure(Failure cause) {}

  /** Tells the peers that this rank leaves, once no call is running. */
  void announceLeaving(Failure cause) {}

  /** Releases what the subclass holds. */
  void dispose() {}

  final @Nullable Failure ending() {
    return ending.get();
  }

  final void markDown(Failure cause) {
    down.compareAndSet(null, cause);
    signalDown();
  }

  /** Whether the side group has calls left that a leaver finished, or has yet to hear of it. */
  final boolean sideIsUp() {
    Watch open = side;
    return open != null && open.downCause() == null;
  }

  final Failure own(Kind kind, String message) {
    return new Failure(kind, wiring.rank(), message);
  }

  final Failure lost(int peer, IOException cause) {
    String message =
        "rank %d lost its link to rank %d (%s)"
            .formatted(wiring.rank(), peer, Sockets.reason(cause));
    return new Failure(Kind.PEER_FAILED, peer, message, cause);
  }

  final Failure timedOut(Duration limit, String why) {
    return own(
        Kind.TIMEOUT,
        "rank %d waited %s in %s: %s. Make the same calls on every rank, or raise nuvec.distributed.call-timeout."
            .formatted(wiring.rank(), Deadline.describe(limit), calls.current().numbered(), why));
  }

  final Thread newThread() {
    Thread thread = new Thread(this::run, "nuvec-watch-" + wiring.rank());
    thread.setDaemon(true);
    return thread;
  }

  /** Closing must work on an interrupted thread too, and must leave it interrupted. */
  static void awaitUninterruptibly(CountDownLatch latch, Duration limit) {
    Deadline deadline = Deadline.after(limit);
    boolean interrupted = false;
    while (latch.getCount() > 0 && !deadline.hasPassed()) {
      try {
        latch.await(deadline.millisLeftAtLeastOne(), TimeUnit.MILLISECONDS);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Down comes first, so that no caller catches the failure and then finds the group healthy. */
  private synchronized boolean setEnding(Failure cause) {
    down.compareAndSet(null, cause);
    return ending.compareAndSet(null, cause);
  }

  private void signalDown() {
    Failure cause = Objects.requireNonNull(down.get());
    if (downSignal.complete(cause)) {
      log.debug("rank {} is down: {}", wiring.rank(), cause.message());
    }
  }

  private void run() {
    try {
      watch();
    } catch (IOException | RuntimeException | Error e) {
      String message = "rank " + wiring.rank() + " can no longer watch its peers (" + e + ")";
      end(new Failure(Kind.PEER_FAILED, wiring.rank(), message, e));
    }
    Failure cause = Objects.requireNonNull(ending.get());
    try {
      if (!cause.isOrderly()) {
        announceFailure(cause);
      }
    } finally {
      gate.retire();
      tearDown(cause);
    }
  }

  private void tearDown(Failure cause) {
    try {
      if (cause.isOrderly()) {
        announceLeaving(cause);
        drain();
      }
    } finally {
      dispose();
      exchange.close();
      release.run();
      released.countDown();
    }
  }

  private void drain() {
    List<Link> draining = new ArrayList<>(wiring.links());
    Deadline deadline = Deadline.after(DRAIN_LIMIT);
    draining.removeIf(Watch::isDrained);
    while (!draining.isEmpty() && !deadline.hasPassed()) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
      draining.removeIf(Watch::isDrained);
    }
  }

  private static boolean isDrained(Link link) {
    try {
      return link.drain();
    } catch (IOException e) {
      return true;
    }
  }
}
