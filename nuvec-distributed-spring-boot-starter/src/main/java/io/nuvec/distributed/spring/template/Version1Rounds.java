package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.internal.group.SideGroup;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The protocol of wire version 1, which is frozen. All listeners run in one order, on the thread
 * and the links of the rounds. In a round:
 *
 * <ol>
 *   <li>every rank offers its oldest request, or none, which wakes the ranks that sleep;
 *   <li>all choose the offer that has waited longest, and run its listener;
 *   <li>all gather the results, so that the caller succeeds only if every rank did.
 * </ol>
 *
 * <p>A rank on which anything goes wrong aborts the side group. That frees the others wherever they
 * wait, and all go on with a new one.
 */
final class Version1Rounds implements Protocol {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);

  private final TemplateGeneration generation;
  private final RequestQueue queue;
  private final ListenerHost host;
  private final LastStarts lastStarts;

  Version1Rounds(TemplateGeneration generation, ListenerHost host) {
    this.generation = generation;
    this.host = host;
    queue = generation.queue();
    lastStarts = new LastStarts(queue);
    for (Listener listener : host.listeners.all()) {
      if (listener.concurrency() > 0) {
        log.warn(
            "listener '{}' runs in the common order, since a rank of release 0.1.0 is in the group",
            listener.name());
      }
    }
  }

  /**
   * The ordered listeners' thread does the work, so that they keep it from one version to the next.
   */
  @Override
  public void serve(SideGroup side) throws InterruptedException {
    Future<?> rounds = host.threadsOf(Lane.ORDERED).submit(() -> serveUntilFailure(side));
    try {
      rounds.get();
    } catch (ExecutionException e) {
      throw Failures.endAfter(side, e);
    }
  }

  private void serveUntilFailure(SideGroup side) {
    try {
      settleLastOffer(side);
      while (!generation.isOver() && !generation.isLeaving()) {
        Request own = take();
        if (own != null || side.awaitActivity()) {
          runRound(side, own != null ? own : take());
        }
      }
    } catch (RuntimeException | Error e) {
      lastStarts.linksFailed(side, e);
      log.debug("replacing GroupTemplate's links", e);
    }
  }

  private @Nullable Request take() {
    return generation.take(lane -> true, request -> true);
  }

  private void settleLastOffer(SideGroup side) {
    LastStarts.Start last = lastStarts.own().stream().findAny().orElse(new LastStarts.Start(-1, 0));
    ByteBuffer own =
        Version1Frame.LAST_STARTED
            .allocate(Integer.BYTES + Long.BYTES)
            .putInt(last.origin())
            .putLong(last.id());
    lastStarts.settle(
        Version1Frame.LAST_STARTED.exchange(side, own).stream()
            .map(start -> new LastStarts.Start(start.getInt(), start.getLong()))
            .toList(),
        side.rank());
  }

  private void runRound(SideGroup side, @Nullable Request own) {
    Invocation offer = own == null ? null : own.offer(side.rank(), System.nanoTime());
    List<ByteBuffer> offers = Version1Frame.OFFER.exchange(side, Version1Frame.writeOffer(offer));
    int origin = longestWaiting(offers);
    if (offer != null && origin == side.rank()) {
      run(side, offer.sharePayload(side), own);
    } else {
      queue.putBack();
      if (origin >= 0) {
        run(side, Version1Frame.readOffer(origin, offers.get(origin)).sharePayload(side), null);
      }
    }
  }

  /** The rank whose offer is the oldest, or -1 if there is none. */
  private static int longestWaiting(List<ByteBuffer> offers) {
    int chosen = -1;
    long longest = Long.MIN_VALUE;
    for (int rank = 0; rank < offers.size(); rank++) {
      ByteBuffer offer = offers.get(rank);
      if (offer.hasRemaining() && Version1Frame.waitedNanos(offer) > longest) {
        longest = Version1Frame.waitedNanos(offer);
        chosen = rank;
      }
    }
    return chosen;
  }

  private void run(SideGroup side, Invocation invocation, @Nullable Request caller) {
    long start = System.nanoTime();
    lastStarts.record(List.of(invocation));
    if (caller != null) {
      caller.markStarted(null);
    }
    Version1Run run = new Version1Run(host, invocation, generation, side);
    try {
      List<RankResult<Payload>> results = run.execute();
      host.listeners.statisticsOf(invocation.listener()).ran(System.nanoTime() - start);
      if (caller != null) {
        caller.succeed(results);
      }
    } catch (RuntimeException | Error e) {
      if (caller != null) {
        DistributedException cause = Failures.endAfter(side, e);
        caller.fail(Failures.forCaller(invocation.listener(), cause, run.thrownHere()));
      }
      throw e;
    }
  }
}
