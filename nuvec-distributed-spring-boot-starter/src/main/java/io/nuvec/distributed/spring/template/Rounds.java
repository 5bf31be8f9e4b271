package io.nuvec.distributed.spring.template;

import io.nuvec.distributed.CallMismatchException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupClosedException;
import io.nuvec.distributed.TypedBuffer;
import io.nuvec.distributed.internal.control.PersistentLoop;
import io.nuvec.distributed.internal.group.FormedGroup;
import io.nuvec.distributed.internal.group.SideGroup;
import io.nuvec.distributed.spring.template.Invocation.Results;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How the ranks' dispatcher threads run invocations during one generation. In a round:
 *
 * <ol>
 *   <li>every rank offers its oldest request, or none, which wakes the ranks that sleep;
 *   <li>all choose the offer that has waited longest, and run its listener;
 *   <li>all gather the results, so that the caller succeeds only if every rank did.
 * </ol>
 *
 * <p>A rank on which anything goes wrong aborts the side group. That frees the others wherever they
 * wait, and all go on with a new one.
 *
 * <p>A rank that leaves an elastic group offers a goodbye. Nothing starts in that round or after it
 * on those links, so the others keep every request for the next generation.
 */
final class Rounds {
  private static final Logger log = LoggerFactory.getLogger(GroupTemplate.class);
  private static final long REOPEN_PAUSE_MILLIS = 100;

  /** Shorter than any invocation, and longer than the offer of none. */
  private static final int GOODBYE_BYTES = 1;

  private final TemplateGeneration generation;
  private final FormedGroup group;
  private final RequestQueue queue;
  private final Listeners listeners;
  private final Watchdog watchdog;
  private final Lock inRound;

  private @Nullable SideGroup lastOpened;
  private int lastStartedOrigin = -1;
  private long lastStartedId;
  private @Nullable DistributedException lastFailure;

  Rounds(TemplateGeneration generation, Listeners listeners, Watchdog watchdog, Lock inRound) {
    this.generation = generation;
    group = generation.group();
    queue = generation.queue();

    this.listeners = listeners;
    this.watchdog = watchdog;
    this.inRound = inRound;
  }

  /** Returns once the generation is over, or this rank has said goodbye. */
  void serve() throws InterruptedException {
    // Restarted here, where the last start is still known, so that no request runs twice.
    PersistentLoop.runToCompletion(this::serveUntilClosed);
  }

  private void serveUntilClosed() throws InterruptedException {
    if (lastOpened != null) {
      // An error may have cut its closing short.
      lastOpened.close();
    }
    while (!generation.isOver() && !generation.isLeaving()) {
      try (SideGroup side = group.openSide()) {
        lastOpened = side;
        if (generation.engage()) {
          serveUntilFailure(side);
        }
      } catch (DistributedException e) {
        generation.endIfDown();
        if (!generation.isOver()) {
          Thread.sleep(REOPEN_PAUSE_MILLIS);
        }
        if (!generation.isOver()) {
          log.warn(
              "GroupTemplate's links did not come up, and it tries again. A rank may be stuck in a"
                  + " listener, or run without the template: {}",
              e.getMessage());
        }
      } finally {
        generation.disengage();
      }
    }
  }

  private void serveUntilFailure(SideGroup side) throws InterruptedException {
    queue.onArrival(side::wake);
    try {
      settleLastOffer(side);
      boolean allStay = true;
      while (allStay && !generation.isOver()) {
        generation.allowChangeIfIdle();
        Request own = generation.take();
        if (own != null || generation.isLeaving() || side.awaitActivity()) {
          inRound.lockInterruptibly();
          try {
            allStay = runRound(side, own != null ? own : generation.take());
          } finally {
            inRound.unlock();
          }
        }
      }
    } catch (RuntimeException | Error e) {
      DistributedException failure = endAfter(side, e);
      if (lastFailure == null) {
        lastFailure = failure;
      }
      log.debug("replacing GroupTemplate's links", e);
    }
    generation.allowChangeIfIdle();
  }

  /**
   * A rank whose links failed during the offers cannot know whether a quicker rank had started its
   * request. No rank can have gone further than that round, so their last starts tell.
   */
  private void settleLastOffer(SideGroup side) {
    ByteBuffer own =
        Frame.LAST_STARTED
            .allocate(Integer.BYTES + Long.BYTES)
            .putInt(lastStartedOrigin)
            .putLong(lastStartedId);
    List<ByteBuffer> lastStarts = Frame.LAST_STARTED.exchange(side, own);
    Request inDoubt = queue.taken();
    if (inDoubt != null) {
      DistributedException cause =
          lastFailure != null ? lastFailure : new DistributedException("its links were replaced");
      for (ByteBuffer start : lastStarts) {
        if (start.getInt() == side.rank() && start.getLong() == inDoubt.id()) {
          inDoubt.fail(Failures.forCaller(inDoubt.listener(), cause, null));
        }
      }
    }
    lastFailure = null;
    queue.putBack();
  }

  /** Returns false if a rank has said goodbye. */
  private boolean runRound(SideGroup side, @Nullable Request own) {
    Invocation offer = own == null ? null : own.offer(side.rank());
    List<ByteBuffer> offers =
        Frame.OFFER.exchange(side, offer == null ? noRequest() : offer.write());
    if (hasGoodbye(offers)) {
      queue.putBack();
      // The leaver stays until every rank has put its request back.
      Frame.GOODBYE_HEARD.exchange(side, Frame.GOODBYE_HEARD.allocate(0));
      return false;
    }
    int origin = longestWaiting(offers);
    if (offer != null && origin == side.rank()) {
      run(side, offer, own);
    } else {
      queue.putBack();
      if (origin >= 0) {
        run(side, Invocation.read(origin, offers.get(origin)), null);
      }
    }
    return true;
  }

  private ByteBuffer noRequest() {
    return Frame.OFFER.allocate(generation.isLeaving() ? GOODBYE_BYTES : 0);
  }

  private static boolean hasGoodbye(List<ByteBuffer> offers) {
    for (ByteBuffer offer : offers) {
      if (offer.remaining() == GOODBYE_BYTES) {
        return true;
      }
    }
    return false;
  }

  /** The rank whose offer is the oldest, or -1 if there is none. */
  private static int longestWaiting(List<ByteBuffer> offers) {
    int chosen = -1;
    long longest = Long.MIN_VALUE;
    for (int rank = 0; rank < offers.size(); rank++) {
      ByteBuffer offer = offers.get(rank);
      if (offer.hasRemaining() && Invocation.waitedNanos(offer) > longest) {
        longest = Invocation.waitedNanos(offer);
        chosen = rank;
      }
    }
    return chosen;
  }

  private void run(SideGroup side, Invocation invocation, @Nullable Request caller) {
    if (!invocation.isInline()) {
      side.broadcast(TypedBuffer.of(invocation.payload()), invocation.origin());
    }
    lastStartedOrigin = invocation.origin();
    lastStartedId = invocation.id();
    ListenerGroup handle = new ListenerGroup(side);
    Throwable thrownHere = null;
    try {
      byte[] result = Payloads.EMPTY;
      try {
        result = runListener(side, invocation, handle);
      } catch (Throwable thrown) {
        // Otherwise the listener only passes on the failure of one of its calls.
        if (side.health().isUp() && !generation.isOver()) {
          thrownHere = thrown;
          side.abort(Failures.threw(invocation.listener(), side.rank(), thrown));
          log.warn("listener '{}' failed on rank {}", invocation.listener(), side.rank(), thrown);
        }
      }
      if (generation.isOver()) {
        throw new GroupClosedException("rank " + side.rank() + " has left this generation");
      }
      List<byte[]> results = gatherResults(side, invocation, result, handle.sendsLessReceives());
      if (caller != null) {
        caller.succeed(results);
      }
    } catch (RuntimeException | Error e) {
      if (caller != null) {
        caller.fail(Failures.forCaller(invocation.listener(), endAfter(side, e), thrownHere));
      }
      throw e;
    }
  }

  private byte[] runListener(SideGroup side, Invocation invocation, ListenerGroup handle)
      throws Throwable {
    Thread dispatcher = Thread.currentThread();
    watchdog.watch(
        invocation.remainingNanos(),
        () -> {
          String message = Failures.overran(invocation.listener(), side.rank());
          side.abort(message);
          dispatcher.interrupt();
          log.warn(message);
        });
    byte[] result;
    try (handle) {
      result = listeners.run(invocation, handle);
    } finally {
      watchdog.release();
      // The interrupt was for the listener. A shutdown also closes the queue, so it is not lost.
      Thread.interrupted();
    }
    if (handle.isInCall()) {
      throw new IllegalStateException("it returned while another thread was using its Group");
    }
    return result;
  }

  private static List<byte[]> gatherResults(
      SideGroup side, Invocation invocation, byte[] result, long sendsLessReceives) {
    boolean shared = invocation.results() == Results.ALL;
    byte[] sent = shared ? result : Payloads.EMPTY;
    List<ByteBuffer> frames =
        Frame.RESULT.exchange(
            side,
            Frame.RESULT.allocate(Long.BYTES + sent.length).putLong(sendsLessReceives).put(sent));
    long unreceived = 0;
    for (ByteBuffer frame : frames) {
      unreceived += frame.getLong();
    }
    if (unreceived != 0) {
      throw new CallMismatchException(Failures.differed("a send had no matching recv"));
    }
    return shared && invocation.origin() == side.rank()
        ? frames.stream().map(Frame::rest).toList()
        : List.of(result);
  }

  /** Makes sure that the side group has failed on every rank, and gives the first cause. */
  private static DistributedException endAfter(SideGroup side, Throwable thrown) {
    if (side.health().isUp()) {
      side.abort(thrown instanceof DistributedException ? "" + thrown.getMessage() : "" + thrown);
    }
    return side.health().cause().orElseGet(() -> new DistributedException("" + thrown, thrown));
  }
}
