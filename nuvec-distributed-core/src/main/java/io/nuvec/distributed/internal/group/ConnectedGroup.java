package io.nuvec.distributed.internal.group;

import static io.nuvec.distributed.internal.collective.Call.NOBODY;
import static io.nuvec.distributed.internal.group.Arguments.present;
import static io.nuvec.distributed.internal.group.Arguments.readable;
import static io.nuvec.distributed.internal.group.Arguments.writable;

import io.nuvec.distributed.DType;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.ReduceOp;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.collective.Call;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.Operation;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.membership.Failure;
import io.nuvec.distributed.internal.membership.SoloWatch;
import io.nuvec.distributed.internal.membership.Watch;
import io.nuvec.distributed.internal.memory.Memory;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One generation of a group, on any backend and wire. */
public final class ConnectedGroup implements FormedGroup, SideGroup {
  private static final TypedBuffer NO_DATA = TypedBuffer.of(new byte[0]);

  private final Watch watch;
  private final Wiring wiring;
  private final Calls calls;
  private final long generation;
  private final Map<String, String> details;
  private final @Nullable Supplier<Formation> formSide;
  private final boolean[] linked;
  private volatile @Nullable ConnectedGroup side;

  private ConnectedGroup(Formation formation) {
    watch = formation.watch();
    wiring = watch.wiring();
    calls = new Calls(watch);
    generation = formation.generation();
    formSide = formation.side();
    details = new LinkedHashMap<>(formation.details());
    details.put("wire", wiring.wire().name().toLowerCase(Locale.ROOT));
    details.put("topology", wiring.size() == 1 ? "single" : wiring.mesh() ? "mesh" : "ring");
    linked = new boolean[wiring.size()];
    wiring.linksByPeer().forEach((peer, links) -> linked[peer] = !links.isEmpty());
  }

  /** Starts the watch, and returns the group that now owns all that was formed. */
  public static ConnectedGroup start(Formation formation) {
    Watch watch = formation.watch();
    ConnectedGroup group = new ConnectedGroup(formation);
    watch.whenDown(group::endSide);
    watch.start(
        () -> {
          group.calls.close();
          group.awaitSide();
          formation.release().run();
        });
    return group;
  }

  public static FormedGroup alone(long generation, CallStatistics statistics) {
    return start(solo(generation, statistics));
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
  public long generation() {
    return generation;
  }

  @Override
  public Group current(Duration wait) {
    return this;
  }

  @Override
  public void allReduce(TypedBuffer data, ReduceOp op) {
    Memory memory = writable(data, "data");
    calls.allReduce(memory, memory, data.dtype(), data.count(), present(op, "op"));
  }

  @Override
  public void allReduce(TypedBuffer in, TypedBuffer out, ReduceOp op) {
    Memory source = readable(in, "in");
    Memory target = writable(out, "out");
    Arguments.multiple(out, "out", 1, in, "in");
    Arguments.apartOrAt(target, 0, source);
    calls.allReduce(source, target, in.dtype(), in.count(), present(op, "op"));
  }

  @Override
  public void allSum(float[] data) {
    calls.allSum(present(data, "data"), DType.FLOAT32, data.length);
  }

  @Override
  public void allSum(double[] data) {
    calls.allSum(present(data, "data"), DType.FLOAT64, data.length);
  }

  @Override
  public void allSum(int[] data) {
    calls.allSum(present(data, "data"), DType.INT32, data.length);
  }

  @Override
  public void allSum(long[] data) {
    calls.allSum(present(data, "data"), DType.INT64, data.length);
  }

  @Override
  public void allSumFused(List<TypedBuffer> buffers) {
    calls.fuse(Operation.ALL_SUM_FUSED, Arguments.fusable(buffers, /* floatingOnly= */ false));
  }

  @Override
  public void allAverageFused(List<TypedBuffer> buffers) {
    calls.fuse(Operation.ALL_AVERAGE_FUSED, Arguments.fusable(buffers, /* floatingOnly= */ true));
  }

  @Override
  public void allGather(TypedBuffer in, TypedBuffer out) {
    Memory source = readable(in, "in");
    Memory target = writable(out, "out");
    Arguments.multiple(out, "out", size(), in, "in");
    Arguments.apartOrAt(target, rank() * source.size(), source);
    calls.move(Operation.ALL_GATHER, in, out, 0);
  }

  @Override
  public List<byte[]> allGatherBytes(byte[] bytes) {
    if (wiring.wire() == Wiring.Wire.MLX) {
      throw new UnsupportedOperationException(
          "allGatherBytes needs the nuvec wire, but this ring speaks MLX's. Gather the lengths with"
              + " allGather, then the bytes padded to the longest.");
    }
    return calls.allGatherBytes(present(bytes, "bytes"));
  }

  @Override
  public void sumScatter(TypedBuffer in, TypedBuffer out) {
    Arguments.apart(readable(in, "in"), writable(out, "out"));
    Arguments.multiple(in, "in", size(), out, "out");
    calls.move(Operation.SUM_SCATTER, in, out, 0);
  }

  @Override
  public void broadcast(TypedBuffer data, int root) {
    Arguments.rank(root, "root", wiring);
    if (root == rank()) {
      readable(data, "data");
    } else {
      writable(data, "data");
    }
    calls.move(Operation.BROADCAST, data, data, root);
  }

  @Override
  public void barrier() {
    calls.move(Operation.BARRIER, NO_DATA, NO_DATA, 0);
  }

  @Override
  public void send(TypedBuffer data, int to) {
    readable(data, "data");
    Arguments.peer(to, "to", wiring, linked);
    calls.transfer(Operation.SEND, data, to, data, NOBODY);
  }

  @Override
  public void recv(TypedBuffer data, int from) {
    writable(data, "data");
    Arguments.peer(from, "from", wiring, linked);
    calls.transfer(Operation.RECV, data, NOBODY, data, from);
  }

  @Override
  public void sendRecv(TypedBuffer sent, int to, TypedBuffer received, int from) {
    Arguments.apart(readable(sent, "sent"), writable(received, "received"));
    Arguments.peer(to, "to", wiring, linked);
    Arguments.peer(from, "from", wiring, linked);
    calls.transfer(Operation.SEND_RECV, sent, to, received, from);
  }

  @Override
  public GroupHealth health() {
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
  public List<String> recentCalls() {
    return watch.calls().recent().stream().map(Call::numbered).toList();
  }

  @Override
  public boolean canOpenSide() {
    return formSide != null;
  }

  @Override
  public SideGroup openSide() {
    if (formSide == null) {
      throw new UnsupportedOperationException("only the nuvec wire has side groups");
    }
    watch.throwIfDown();
    ConnectedGroup opened = start(formSide.get());
    side = opened;
    watch.waitFor(opened.watch);
    // If this group went down meanwhile, it may have looked for a side group too early.
    endSide();
    watch.throwIfDown();
    return opened;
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
    watch.end(new Failure(Failure.Kind.PEER_FAILED, rank(), message));
  }

  @Override
  public String toString() {
    return "rank " + rank() + " of " + size() + ", generation " + generation + " " + details;
  }

  private static Formation solo(long generation, CallStatistics statistics) {
    return new Formation(
        new SoloWatch(statistics),
        generation,
        Map.of("backend", "none"),
        () -> solo(generation, new CallStatistics()),
        () -> {});
  }

  private GroupHealth.Peer peer(int peer) {
    List<Link> links = wiring.linksTo(peer);
    String transport = links.isEmpty() ? "none" : links.get(0).transport();
    return new GroupHealth.Peer(peer, watch.stateOf(peer), transport);
  }

  private Failure closed() {
    return new Failure(Failure.Kind.CLOSED, rank(), "rank " + rank() + " closed the group");
  }

  private void endSide() {
    Failure cause = watch.downCause();
    ConnectedGroup open = side;
    if (cause != null && open != null) {
      open.watch.end(cause);
    }
  }

  private void awaitSide() {
    ConnectedGroup open = side;
    if (open != null) {
      open.watch.awaitRelease();
    }
  }
}
