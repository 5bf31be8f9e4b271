package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.distributed.internal.engine.Operation;
import io.nuvec.distributed.internal.group.Calls;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.group.GroupHandle;
import io.nuvec.distributed.internal.group.HandleSource;
import io.nuvec.distributed.spring.template.Answer.Fate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The side group as one run of a listener sees it. Once the listener has returned it takes no more
 * calls, which would pair with those of a later invocation.
 */
final class ListenerGroup implements HandleSource {
  private final Group handle = new GroupHandle(this);

  private final Communicator side;
  private final Runnable beforeCall;

  // Guarded by this.
  private boolean inCall;
  private boolean closed;
  private @Nullable Answer refusal;
  private boolean refusesAll;
  private long lastCollective = Long.MAX_VALUE;
  private @Nullable Answer failure;

  ListenerGroup(Communicator side, Runnable beforeCall) {
    this.side = side;
    this.beforeCall = beforeCall;
  }

  /** Whether a thread is in a call. Once calls are closed or refused, false is for good. */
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

  /** The number counts from the start of the links. */
  synchronized void refuseCollectivesAfter(long number, Answer why) {
    if (number < lastCollective) {
      lastCollective = number;
      refusal = why;
    }
  }

  /** Frees every rank from its call, at the cost of the links. */
  void cut(Answer why) {
    note(why);
    side.abort(rank(), why.why());
  }

  @Override
  public int rank() {
    return side.rank();
  }

  @Override
  public int size() {
    return side.size();
  }

  @Override
  public List<Member> members() {
    return side.members();
  }

  @Override
  public long generation() {
    return side.generation();
  }

  @Override
  public Group current(Duration wait) {
    return handle;
  }

  Group handle() {
    return handle;
  }

  @Override
  public GroupHealth health() {
    return side.health();
  }

  @Override
  public Calls enter(Operation operation) {
    if (operation.equals(GroupHandle.SPLIT)) {
      throw outlivesListener("split");
    }
    beforeCall.run();
    beginCall(operation);
    try {
      return side.enter(operation);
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
      cut(Answer.failed(Fate.ABORTED, rank(), "rank " + rank() + " aborted the group: " + cause));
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
      throw new PeerFailedException(
          refusal.culprit() == Answer.NOBODY ? rank() : refusal.culprit(), refusal.why());
    }
    inCall = true;
  }

  private boolean lacksPartner(Operation operation) {
    return !operation.is(Operation.Trait.TRANSFER)
        && side.callLog().begun().collectives() >= lastCollective;
  }

  /** An exception that leaves the links up, such as for a bad argument, is the listener's own. */
  private synchronized void endCall(@Nullable Throwable thrown) {
    inCall = false;
    if (thrown instanceof DistributedException failed && !side.isUp()) {
      note(Answer.ofFailedCall(failed));
    }
  }

  private synchronized void note(Answer why) {
    failure = failure == null ? why : failure;
  }
}
