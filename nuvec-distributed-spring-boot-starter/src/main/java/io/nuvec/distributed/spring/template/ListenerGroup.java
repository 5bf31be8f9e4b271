package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.group.SideGroup;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * The side group as one run of a listener sees it. Once the listener has returned it takes no more
 * calls, which would pair with those of a later invocation.
 */
final class ListenerGroup implements Group {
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
  public void allReduce(TypedBuffer data, ReduceOp op) {
    run(0, () -> side.allReduce(data, op));
  }

  @Override
  public void allReduce(TypedBuffer in, TypedBuffer out, ReduceOp op) {
    run(0, () -> side.allReduce(in, out, op));
  }

  @Override
  public void allSumFused(List<TypedBuffer> buffers) {
    run(0, () -> side.allSumFused(buffers));
  }

  @Override
  public void allAverageFused(List<TypedBuffer> buffers) {
    run(0, () -> side.allAverageFused(buffers));
  }

  @Override
  public void allGather(TypedBuffer in, TypedBuffer out) {
    run(0, () -> side.allGather(in, out));
  }

  @Override
  public List<byte[]> allGatherBytes(byte[] bytes) {
    ByteBuffer own = Frame.LISTENER_DATA.allocate(bytes.length).put(bytes);
    return call(() -> Frame.LISTENER_DATA.exchange(side, own)).stream().map(Frame::rest).toList();
  }

  @Override
  public void sumScatter(TypedBuffer in, TypedBuffer out) {
    run(0, () -> side.sumScatter(in, out));
  }

  @Override
  public void broadcast(TypedBuffer data, int root) {
    run(0, () -> side.broadcast(data, root));
  }

  @Override
  public void barrier() {
    run(0, side::barrier);
  }

  @Override
  public void send(TypedBuffer data, int to) {
    run(1, () -> side.send(data, to));
  }

  @Override
  public void recv(TypedBuffer data, int from) {
    run(-1, () -> side.recv(data, from));
  }

  @Override
  public void sendRecv(TypedBuffer sent, int to, TypedBuffer received, int from) {
    run(0, () -> side.sendRecv(sent, to, received, from));
  }

  /** Ends this handle alone: the links belong to the template. */
  @Override
  public void close() {
    closed = true;
  }

  private void run(int netSends, Runnable action) {
    call(
        () -> {
          action.run();
          return sendsLessReceives += netSends;
        });
  }

  @SuppressWarnings("CanIgnoreReturnValueSuggester")
  private <T> T call(Supplier<T> action) {
    if (!inCall.compareAndSet(false, true)) {
      throw new IllegalStateException(
          "another thread is in a call on this listener's Group. Make one call at a time.");
    }
    try {
      if (closed) {
        throw new IllegalStateException(
            "this Group was closed, or the listener that was given it has returned. Use it only"
                + " within the listener.");
      }
      return action.get();
    } finally {
      inCall.set(false);
    }
  }
}
