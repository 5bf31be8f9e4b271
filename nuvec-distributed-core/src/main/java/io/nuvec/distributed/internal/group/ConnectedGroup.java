package io.nuvec.distributed.internal.group;

import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.internal.collective.Call;
import io.nuvec.distributed.internal.collective.CallDescriptor;
import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.Operation;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.membership.Failure;
import io.nuvec.distributed.internal.membership.SoloWatch;
import io.nuvec.distributed.internal.membership.Watch;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One generation of a group, on any backend and wire. */
public final class ConnectedGroup implements FormedGroup, SideGroup {

  private final Watch watch;
  private final Wiring wiring;
  private final Calls calls;
  private final long generation;
  private final Map<String, String> details;
  private final @Nullable Supplier<Formation> formSide;
  private final CompletableFuture<@Nullable Void> released = new CompletableFuture<>();
  private volatile @Nullable ConnectedGroup side;

  private ConnectedGroup(Formation formation) {
    watch = formation.watch();
    wiring = watch.wiring();
    calls = new Calls(watch, formation.collectives());
    generation = formation.generation();
    formSide = formation.side();
    details = new LinkedHashMap<>(formation.details());
    details.put("wire", wiring.wire().name().toLowerCase(Locale.ROOT));
    details.put("topology", wiring.size() == 1 ? "single" : wiring.mesh() ? "mesh" : "ring");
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
          group.released.complete(null);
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
  public CallDescriptor enter(Operation operation) {
    return calls.enter(operation);
  }

  @Override
  public void run(CallDescriptor call) {
    calls.run(call);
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
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the action.
  public void whenReleased(Runnable action) {
    released.thenRun(action);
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
