package io.nuvec.distributed.internal.ring;

import io.nuvec.distributed.internal.collective.CallStatistics;
import io.nuvec.distributed.internal.collective.Wiring;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.control.Awaited;
import io.nuvec.distributed.internal.control.FormingWait;
import io.nuvec.distributed.internal.control.Identity;
import io.nuvec.distributed.internal.control.ListenAddresses;
import io.nuvec.distributed.internal.control.Listener;
import io.nuvec.distributed.internal.group.ConnectedGroup;
import io.nuvec.distributed.internal.group.Formation;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.link.Link;
import io.nuvec.distributed.internal.link.Sockets;
import io.nuvec.distributed.internal.membership.Membership;
import io.nuvec.distributed.internal.membership.NeighbourWatch;
import io.nuvec.distributed.internal.mlx.MlxCollectives;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Forms a group over a ring of TCP connections, on whichever wire its ranks share. */
public final class RingBackend {
  private static final Logger log = LoggerFactory.getLogger(RingBackend.class);
  private static final Map<String, String> DETAILS = Map.of("backend", "ring");
  private static final long PAUSE_BETWEEN_ATTEMPTS = TimeUnit.MILLISECONDS.toNanos(20);

  private RingBackend() {}

  /**
   * Blocks until the group of two or more ranks has formed, {@code form-timeout} has passed, or the
   * thread is interrupted.
   */
  public static FormedGroup form(
      GroupSettings settings,
      RingLayout layout,
      long previousGeneration,
      CallStatistics statistics) {
    Map<String, String> terms =
        Map.of("the number of addresses a rank", Integer.toString(layout.width()));
    Identity self = new Identity(settings, layout, "ring", terms);
    try (FormingWait waiting = new FormingWait(settings, /* side= */ false)) {
      Listener listener = Listener.open(ListenAddresses.of(layout), self, waiting, bytes -> {});
      try {
        RingContext ring = new RingContext(settings, layout, self, listener, waiting, null);
        Formation formation = form(ring, previousGeneration, statistics);
        log.info(
            "rank {} of {} joined the ring, generation {}, on the {}",
            layout.rank(),
            layout.size(),
            formation.generation(),
            formation.side() == null ? "mlx wire" : "nuvec wire, as all ranks are ours");
        return ConnectedGroup.start(formation);
      } catch (RuntimeException | Error e) {
        listener.close();
        throw e;
      }
    }
  }

  private static Formation form(RingContext ring, long previous, CallStatistics statistics) {
    while (true) {
      try (RollCall rollCall = new RollCall(ring, previous)) {
        RollCall.Verdict verdict = rollCall.run();
        return verdict instanceof RollCall.AllOurs ours
            ? onOurWire(ring, ours, statistics)
            : onMlxWire(ring, (RollCall.WithMlx) verdict, previous + 1, statistics);
      } catch (IOException e) {
        log.debug("rank {} starts forming over", ring.layout().rank(), e);
        ring.waiting().check(() -> brokeOff(ring, e));
        LockSupport.parkNanos(PAUSE_BETWEEN_ATTEMPTS);
      }
    }
  }

  private static Formation onOurWire(
      RingContext ring, RollCall.AllOurs ours, CallStatistics statistics) throws IOException {
    Membership membership;
    try (Linking linking = new Linking(ring, ours)) {
      membership = linking.run(statistics);
    }
    if (ring.isSide()) {
      return new Formation(membership, ours.generation(), DETAILS, null, () -> {});
    }
    ring.listener().expireStrangers();
    RingContext.Parent parent =
        new RingContext.Parent(ours.session(), ours.generation(), membership.wiring().mesh());
    return new Formation(
        membership,
        ours.generation(),
        DETAILS,
        () -> formSide(ring, parent, membership),
        ring.listener()::close);
  }

  private static Formation formSide(
      RingContext main, RingContext.Parent parent, Membership mainWatch) {
    try (FormingWait waiting = new FormingWait(main.settings(), /* side= */ true)) {
      waiting.follow(main.listener());
      waiting.alsoCheck(mainWatch::throwIfDown);
      RingContext ring =
          new RingContext(
              main.settings(), main.layout(), main.self(), main.listener(), waiting, parent);
      return form(ring, parent.generation() - 1, new CallStatistics());
    }
  }

  private static Formation onMlxWire(
      RingContext ring, RollCall.WithMlx verdict, long generation, CallStatistics statistics) {
    // As MLX does: this is how a left neighbour that has yet to ask learns the verdict.
    ring.listener().close();
    RingLayout layout = ring.layout();
    Map<Integer, List<Link>> links = new TreeMap<>();
    links.computeIfAbsent(layout.left(), peer -> new ArrayList<>()).addAll(verdict.left());
    links.computeIfAbsent(layout.right(), peer -> new ArrayList<>()).addAll(verdict.right());
    Wiring wiring =
        new Wiring(Wiring.Wire.MLX, layout.rank(), layout.size(), links, false, layout.width());
    NeighbourWatch watch = new NeighbourWatch(wiring, ring.settings().callTimeout(), statistics);
    MlxCollectives collectives = new MlxCollectives(wiring, watch.exchange());
    return new Formation(watch, collectives, generation, DETAILS, null, () -> {});
  }

  private static Awaited brokeOff(RingContext ring, IOException cause) {
    return new Awaited(
        "rank " + ring.layout().rank() + " could not finish forming",
        Sockets.reason(cause),
        "See the other ranks' logs");
  }
}
