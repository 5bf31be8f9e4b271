package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.internal.collective.CallCounts;
import io.nuvec.distributed.internal.group.SideGroup;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A run in wire version 1, where any failure aborts the links. */
final class Version1Run extends Run {
  private final TemplateGeneration generation;
  private final SideGroup side;
  private final ListenerGroup handle;
  private @Nullable Throwable thrownHere;

  Version1Run(
      ListenerHost host, Invocation invocation, TemplateGeneration generation, SideGroup side) {
    super(host, invocation, generation.group());
    this.generation = generation;
    this.side = side;
    handle = new FramingGroup(side);
  }

  /** Runs the listener, and gathers the results that the caller wants. */
  List<RankResult<Payload>> execute() {
    long before = sendsLessReceives();
    Payload result;
    host.watch(this);
    try {
      result = callListener();
    } finally {
      host.release(this);
    }
    if (generation.isOver()) {
      throw new GroupClosedException("rank " + rank + " has left this generation");
    }
    boolean shared = invocation.results().areShared();
    byte[] sent = (shared ? result : Payload.NULL).bytes();
    ByteBuffer own = Version1Frame.RESULT.allocate(Long.BYTES + sent.length);
    List<ByteBuffer> frames =
        Version1Frame.RESULT.exchange(side, own.putLong(sendsLessReceives() - before).put(sent));
    if (frames.stream().mapToLong(ByteBuffer::getLong).sum() != 0) {
      throw new CallMismatchException(Failures.differed("a send had no matching recv"));
    }
    return shared && invocation.origin() == rank
        ? IntStream.range(0, frames.size())
            .mapToObj(i -> RankResult.success(i, Payload.plain(Version1Frame.rest(frames.get(i)))))
            .toList()
        : List.of(RankResult.success(rank, result));
  }

  /** What the listener threw, if that was the first failure. */
  @Nullable Throwable thrownHere() {
    return thrownHere;
  }

  @Override
  ListenerGroup handle() {
    return handle;
  }

  @Override
  void overran(boolean begun) {
    side.abort(Failures.overran(invocation.listener(), "rank " + rank));
  }

  @Override
  boolean threw(Throwable thrown) {
    boolean first = side.isUp() && !generation.isOver();
    if (first) {
      thrownHere = thrown;
      side.abort(Failures.threw(invocation.listener(), rank, thrown));
    }
    return first;
  }

  /** Over all ranks this sums to zero, unless a message was left for a later invocation to find. */
  private long sendsLessReceives() {
    CallCounts calls = side.callLog().finished();
    return IntStream.range(0, side.size()).mapToLong(i -> calls.sends(i) - calls.receives(i)).sum();
  }

  /** The template gathers bytes on these links too, so a listener's go in a frame of their own. */
  private static final class FramingGroup extends ListenerGroup {
    private final SideGroup side;

    FramingGroup(SideGroup side) {
      super(side, () -> {});
      this.side = side;
    }

    @Override
    @SuppressWarnings("ByteBufferBackingArray") // It comes from allocate.
    public List<byte[]> allGatherBytes(byte[] bytes) {
      ByteBuffer own = Version1Frame.LISTENER_DATA.allocate(bytes.length).put(bytes);
      return Version1Frame.LISTENER_DATA.open(side, super.allGatherBytes(own.array())).stream()
          .map(Version1Frame::rest)
          .toList();
    }
  }
}
