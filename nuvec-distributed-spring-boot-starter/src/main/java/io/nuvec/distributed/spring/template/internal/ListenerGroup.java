package io.nuvec.distributed.spring.template.internal;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.GroupStatus;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.engine.CallCounts;
import io.nuvec.distributed.internal.engine.Operation;
import io.nuvec.distributed.internal.group.Calls;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.GroupHandle;
import io.nuvec.distributed.internal.group.HandleSource;
import io.nuvec.distributed.spring.template.internal.Answer.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The {@code Group} of one run of a listener, on its slot's links. Once the listener has returned
 * it takes no more calls, which would pair with those of a later invocation.
 *
 * <p>A call that cannot succeed is refused before it begins, which costs nothing. One under way is
 * aborted, which costs the slot its links, only once it can never finish.
 */
final class ListenerGroup implements HandleSource {
  private final Group handle = new GroupHandle(this);

  private final Communicator communicator;
  private final String listener;
  private final Runnable beforeCall;

  // Guarded by this.
  private final List<EndedPeer> endedPeers = new ArrayList<>();
  private boolean inCall;
  private boolean closed;
  private @Nullable Answer refusal;
  private boolean refusesAll;
  private long lastCollective = Long.MAX_VALUE;
  private @Nullable Answer failure;

  ListenerGroup(Links links, String listener, Runnable beforeCall) {
    communicator = links.communicator;
    this.listener = listener;
    this.beforeCall = beforeCall;
  }

  /** Whether a thread is in a call. None can begin once this is closed, or refuses calls. */
  synchronized boolean isInCall() {
    return inCall;
  }

  /** Why the first call to fail did, whether or not the listener caught that. */
  synchronized @Nullable Answer failure() {
    return failure;
  }

  synchronized void refuseCalls(Answer why) {
    refusal = why;
    refusesAll = true;
  }

  /** For the deadline. Returns whether a call has held the listener up. */
  synchronized boolean expire(Answer why) {
    refuseCalls(why);
    if (inCall) {
      abortLinks(why);
    }
    return failure != null;
  }

  /** That rank's listener has ended with this answer, so it takes part in no further call. */
  synchronized void peerEnded(int peer, Answer answer, Links.Usage usage) {
    Answer blame = null;
    if (answer.outcome() != Outcome.RETURNED) {
      blame =
          answer.outcome().isLate()
              ? Answer.callFailed(rank(), Failures.overran(listener, communicator.nameOf(peer)))
              : Answer.callFailed(answer.culprit(), answer.why());
      if (usage.calls().collectives() < lastCollective) {
        lastCollective = usage.calls().collectives();
        refusal = blame;
      }
    }
    endedPeers.add(new EndedPeer(peer, usage.calls(), blame));
    abortUnmatchedCall();
  }

  /** Aborts a call that a rank which has ended did not make. One may begin at any time. */
  synchronized void abortUnmatchedCall() {
    for (EndedPeer peer : endedPeers) {
      String call = communicator.isUp() ? callUnmatchedBy(peer) : null;
      if (call != null) {
        String why =
            Failures.returnedWithout(
                communicator.nameOf(peer.rank), call, communicator.nameOf(rank()));
        abortLinks(
            peer.blame != null ? peer.blame : Answer.failed(Outcome.DIFFERED, peer.rank, why));
      }
    }
  }

  /**
   * After the listener's end. A call that another thread is still in is aborted for this reason.
   */
  synchronized Links.Usage finish(Answer why) {
    if (inCall) {
      abortLinks(why);
    }
    communicator.listCalls("listener '" + listener + "'");
    return new Links.Usage(communicator.isUp(), communicator.callLog().finished().tally());
  }

  @Override
  public int rank() {
    return communicator.rank();
  }

  @Override
  public int size() {
    return communicator.size();
  }

  @Override
  public List<Member> members() {
    return communicator.members();
  }

  @Override
  public long generation() {
    return communicator.generation();
  }

  @Override
  public Group current(Duration wait) {
    Answer failed = failure();
    return GroupHandle.borrowing(this)
        .itselfUnless(failed == null ? health().cause().orElse(null) : asException(failed), wait);
  }

  Group handle() {
    return handle;
  }

  @Override
  public GroupHealth health() {
    return communicator.health();
  }

  @Override
  public GroupStatus status() {
    return communicator.status();
  }

  @Override
  public Calls enter(Operation operation) {
    if (operation.equals(GroupHandle.SPLIT)) {
      throw outlivesListener("split");
    }
    beforeCall.run();
    beginCall(operation);
    try {
      return communicator.enter(operation);
    } catch (RuntimeException | Error e) {
      endCall(e);
      throw e;
    }
  }

  @Override
  public void left(Communicator communicator, @Nullable DistributedException failure) {
    endCall(failure);
  }

  @Override
  public CompletableFuture<Void> submit(Consumer<Group> calls) {
    throw outlivesListener("submit");
  }

  /** Once the listener has returned it does nothing, or it would fail a later invocation. */
  @Override
  public synchronized void abort(Throwable cause) {

    if (!closed) {
      abortLinks(
          Answer.failed(
              Outcome.ABORTED,
              rank(),
              communicator.nameOf(rank()) + " aborted the group: " + cause));
    }
  }

  /** Ends this handle alone: the links belong to the template. */
  @Override
  public synchronized void close() {
    closed = true;
  }

  private static UnsupportedOperationException outlivesListener(String method) {
    return new UnsupportedOperationException(
        "a listener's Group has no "
            + method
            + ", as what it starts could outlive the invocation. Use the Group bean, outside"
            + " listeners.");
  }

  private synchronized void beginCall(Operation operation) {
    if (inCall) {
      throw new IllegalStateException(
          "another thread is in a call on this listener's Group. Make one call at a time.");
    }
    if (closed) {
      throw new IllegalStateException(
          "this Group was closed, or the listener that was given it has returned. Use it only"
              + " within the listener.");
    }
    if (refusal != null && (refusesAll || lacksPartner(operation))) {
      note(refusal);
      throw asException(refusal);
    }
    inCall = true;
  }

  private PeerFailedException asException(Answer why) {
    int culprit = why.culprit() == Answer.NOBODY ? rank() : why.culprit();
    return new PeerFailedException(culprit, communicator.names().idOf(culprit), why.why(), null);
  }

  private boolean lacksPartner(Operation operation) {
    return !operation.is(Operation.Trait.TRANSFER)
        && communicator.callLog().begun().collectives() >= lastCollective;
  }

  /** An exception that leaves the links up, such as for a bad argument, is the listener's own. */
  private synchronized void endCall(@Nullable Throwable thrown) {
    inCall = false;
    if (thrown instanceof DistributedException failed && !communicator.isUp()) {
      note(Answer.ofFailedCall(failed));
    }
  }

  private @Nullable String callUnmatchedBy(EndedPeer peer) {
    CallCounts begun = communicator.callLog().begun();
    if (begun.collectives() > peer.calls.collectives()) {
      return Objects.toString(
          communicator.callLog().collective(peer.calls.collectives() + 1), "collective");
    } else if (begun.receives(peer.rank) > peer.calls.sendsTo(rank())) {
      return "recv";
    }
    return begun.sends(peer.rank) > peer.calls.receivesFrom(rank()) ? "send" : null;
  }

  private void abortLinks(Answer why) {
    note(why);
    communicator.abort(rank(), why.why());
  }

  private void note(Answer why) {
    failure = failure == null ? why : failure;
  }

  /** There is no {@code blame} if its listener returned. */
  private record EndedPeer(int rank, CallCounts.Tally calls, @Nullable Answer blame) {}
}
