package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.NotYetListedException;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.net.WaitReason;
import io.nuvec.distributed.internal.util.Backoff;
import io.nuvec.distributed.internal.util.Deadline;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Dials the right neighbour in the background, until it answers a greeting or turns out to be MLX.
 */
final class RightDialer implements Closeable {

  private final RingRendezvous ring;
  private final FormingWait waiting;
  private final int right;
  private final String rightName;

  private final MlxProbe probe;

  private volatile WaitReason waitReason;

  private @Nullable Errand<Outcome> dialling;

  RightDialer(RingRendezvous ring, FormingWait waiting, MlxProbe probe) {
    this.ring = ring;
    this.waiting = waiting;
    this.probe = probe;
    right = ring.layout().right();
    rightName = ring.names().of(right);
    waitReason = cannotReach(ring.addressOf(right), "no answer", wayToReach());
  }

  /** Starts dialling, again after each outcome that turns out not to last. */
  void start() {
    dialling = new Errand<>(Dialer.POOL, waiting, this::dial, RightDialer::discard);
  }

  /** The outcome, once. A failure that retrying cannot cure is thrown. */
  @Nullable Outcome poll() throws IOException {
    if (dialling == null || !dialling.isDone()) {
      return null;
    }
    Outcome outcome = dialling.take();
    dialling = null;
    return outcome;
  }

  WaitReason waitReason() {
    return waitReason;
  }

  /**
   * The neighbour has answered a greeting, and then said nothing, as a rank in a formed group does.
   */
  WaitReason notForming() {
    if (ring.self().isElastic()) {
      return cannotReach(
          ring.addressOf(right),
          "it is alive, but has not asked for this generation",
          "Let its application finish with the last one");
    }
    return cannotReach(
        ring.addressOf(right),
        "another group answers there: its rank " + right + " is running, and is not forming one",
        "Give this job other ports, or stop the other");
  }

  @Override
  public void close() {
    Sockets.closeQuietly(dialling);
  }

  private static void discard(Outcome outcome) {
    if (outcome instanceof Answered answered) {
      answered.connection().close();
    }
  }

  private Outcome dial() throws InterruptedException {
    for (Backoff backoff = new Backoff(); !Thread.interrupted(); backoff.pause()) {
      Outcome outcome = attempt();
      if (outcome != null) {
        return outcome;
      }
    }
    throw new InterruptedException();
  }

  private @Nullable Outcome attempt() throws InterruptedException {
    if (ring.listed()) {
      try {
        probe.connect();
      } catch (IOException e) {
        waitReason = cannotReach(probe.nextAddress(), Sockets.reason(e), "Start " + rightName);
        return null;
      }
      if (probe.isNeedless()) {
        return new Mlx();
      }
    }
    HostPort address = ring.addressOf(right);
    try {
      Deadline deadline = Deadline.after(Dialer.HANDSHAKE_LIMIT);
      Connection connection =
          Dialer.greet(probe.addressToGreet(), ring.self(), right, ring.join(), deadline);
      probe.answered();
      return new Answered(connection);
    } catch (SocketTimeoutException | NoRouteToHostException | ProtocolException e) {
      probe.unanswered();
      waitReason =
          ring.listed()
              ? cannotReach(
                  address,
                  "it connected, but on a greeting: " + Sockets.reason(e),
                  "Check what listens there. If it is MLX, set nuvec.distributed.wire=mlx")
              : cannotReach(address, Sockets.reason(e), wayToReach());
    } catch (NotYetListedException e) {
      probe.answered();
      waitReason =
          e.toWaitReason("rank %s was not let in at %s".formatted(ring.layout().rank(), address));
    } catch (EOFException e) {
      probe.hungUp();
      waitReason =
          cannotReach(
              address,
              "the connection was accepted and then closed, as by a proxy with nothing behind it: "
                  + Sockets.reason(e),
              "Start "
                  + rightName
                  + (ring.listed()
                      ? ". If it is MLX behind a proxy, set nuvec.distributed.wire=mlx"
                      : ""));
    } catch (IOException e) {
      waitReason = cannotReach(address, Sockets.reason(e), wayToReach());
      // A name that stops resolving, or a lack of descriptors, says nothing about the neighbour.
      if (e instanceof ConnectException && ring.listed() && probe.refused()) {
        return new Mlx();
      }
    }
    return null;
  }

  /** A rank that is on no list was running a moment ago, and chose its address itself. */
  private String wayToReach() {
    return ring.listed()
        ? "Start " + rightName
        : "Open its port to this rank, or set nuvec.distributed.ring.advertise on %s to an address that reaches it"
            .formatted(rightName);
  }

  private WaitReason cannotReach(HostPort address, String why, String wayOut) {
    // Every forming builds this, and %d would have a new JVM load its locale data.
    String what = "%s could not reach %s at %s";
    return new WaitReason(what.formatted(ring.ownName(), rightName, address), why, wayOut);
  }

  sealed interface Outcome {}

  /** The neighbour runs this library. */
  record Answered(Connection connection) implements Outcome {}

  record Mlx() implements Outcome {}
}
