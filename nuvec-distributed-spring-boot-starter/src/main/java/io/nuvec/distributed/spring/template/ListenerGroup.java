package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.internal.collective.Arguments;
import io.nuvec.distributed.internal.collective.CallDescriptor;
import io.nuvec.distributed.internal.collective.FunnelGroup;
import io.nuvec.distributed.internal.collective.Operation;
import io.nuvec.distributed.internal.group.SideGroup;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * The side group as one run of a listener sees it. Once the listener has returned it takes no more
 * calls, which would pair with those of a later invocation.
 */
final class ListenerGroup implements FunnelGroup {
  private final SideGroup side;
  private final AtomicBoolean inCall = new AtomicBoolean();
  private volatile boolean closed;
  private long sendsLessReceives;

  ListenerGroup(SideGroup side) {
    this.side = side;
  }

  /** Over all ranks this sums to zero, unless a message was left for a later invocation to find. */
  long sendsLessReceives() {
    return sendsLessReceives;
  }

  /** Whether a thread is in a call. After {@link #close}, false means that none will be. */
  boolean isInCall() {
    return inCall.get();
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
    return this;
  }

  @Override
  public GroupHealth health() {
    return side.health();
  }

  @Override
  public CallDescriptor enter(Operation operation) {
    beginCall();
    try {
      return side.enter(operation);
    } catch (RuntimeException | Error e) {
      inCall.set(false);
      throw e;
    }
  }

  @Override
  public void run(CallDescriptor call) {
    try {
      side.run(call);
      if (call.operation() == Operation.SEND) {
        sendsLessReceives++;
      } else if (call.operation() == Operation.RECV) {
        sendsLessReceives--;
      }
    } finally {
      inCall.set(false);
    }
  }

  /** The template gathers bytes on these links too, so a listener's go in a frame of their own. */
  @Override
  public List<byte[]> allGatherBytes(byte[] bytes) {
    ByteBuffer own = Frame.LISTENER_DATA.allocate(bytes.length).put(bytes);
    beginCall();
    try {
      return Frame.LISTENER_DATA.exchange(side, own).stream().map(Frame::rest).toList();
    } finally {
      inCall.set(false);
    }
  }

  @Override
  public Group split(int color, int key) {
    throw outlivesListener("split");
  }

  @Override
  public CompletableFuture<Void> submit(Consumer<Group> calls) {
    throw outlivesListener("submit");
  }

  /** Once the listener has returned it does nothing, or it would fail a later invocation. */
  @Override
  public void abort(Throwable cause) {
    Arguments.present(cause, "cause");
    if (!closed) {
      side.abort(cause);
    }
  }

  /** Ends this handle alone: the links belong to the template. */
  @Override
  public void close() {
    closed = true;
  }

  private static UnsupportedOperationException outlivesListener(String method) {
    return new UnsupportedOperationException(
        "a listener's Group has no "
            + method
            + ", as what it starts could outlive the invocation. Use the Group bean, outside"
            + " listeners.");
  }

  private void beginCall() {
    if (!inCall.compareAndSet(false, true)) {
      throw new IllegalStateException(
          "another thread is in a call on this listener's Group. Make one call at a time.");
    }
    if (closed) {
      inCall.set(false);
      throw new IllegalStateException(
          "this Group was closed, or the listener that was given it has returned. Use it only"
              + " within the listener.");
    }
  }
}
