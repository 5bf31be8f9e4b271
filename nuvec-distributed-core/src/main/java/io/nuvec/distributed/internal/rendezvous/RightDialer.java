package io.nuvec.distributed.internal.rendezvous;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.Dialer;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.net.WaitReason;
import io.nuvec.distributed.internal.util.Backoff;
import io.nuvec.distributed.internal.util.Deadline;
import io.nuvec.distributed.internal.util.Threads;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import org.jspecify.annotations.Nullable;

/** Dials the right neighbour, on a thread, until it answers a greeting or turns out to be MLX. */
final class RightDialer implements Closeable {

  private final RingRendezvous ring;
  private final FormingWait waiting;
  private final int right;

  /** Belongs to the dialling thread while there is one, and else to the forming thread. */
  private final MlxProbe probe;

  private volatile WaitReason obstacle;

  // Guarded by this.
  private @Nullable Thread thread;
  private @Nullable Outcome outcome;
  private @Nullable Throwable thrown;
  private boolean closed;

  RightDialer(RingRendezvous ring, FormingWait waiting, MlxProbe probe) {
    this.ring = ring;
    this.waiting = waiting;
    this.probe = probe;
    right = ring.layout().right();
    obstacle = cannotReach(ring.addressOf(right), "no answer", wayToReach());
  }

  /** Starts dialling, again after each outcome that turns out not to last. */
  synchronized void start() {
    thread = Threads.start("nuvec-dial-" + ring.layout().rank(), this::run);
  }

  /** The outcome, once. A failure that retrying cannot cure is thrown. */
  synchronized @Nullable Outcome poll() {
    if (thrown instanceof Error error) {
      throw error;
    } else if (thrown instanceof RuntimeException failure) {
      throw failure;
    }
    Outcome ready = outcome;
    outcome = null;
    return ready;
  }

  WaitReason obstacle() {
    return obstacle;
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

  /**
   * Does not wait for the thread, which may be stuck resolving a name; it cleans up after itself.
   */
  @Override
  public synchronized void close() {
    closed = true;
    if (thread != null) {
      thread.interrupt();
      return;
    }
    probe.drop();
    if (outcome instanceof Answered answered) {
      answered.connection().close();
    }
  }

  private void run() {
    Outcome found = null;
    Throwable failure = null;
    try {
      Backoff backoff = new Backoff();
      while (!Thread.currentThread().isInterrupted() && (found = attempt()) == null) {
        backoff.pause();
      }
    } catch (InterruptedException e) {
      // Only closing interrupts, and nobody waits for an outcome then.
    } catch (RuntimeException | Error e) {
      failure = e;
    }
    finish(found, failure);
  }

  private synchronized void finish(@Nullable Outcome found, @Nullable Throwable failure) {
    thread = null;
    outcome = found;
    thrown = failure;
    if (closed) {
      close();
    }
    waiting.wake();
  }

  private @Nullable Outcome attempt() throws InterruptedException {
    if (ring.mayMeetMlx()) {
      try {
        probe.connect();
      } catch (IOException e) {
        obstacle = cannotReach(probe.nextAddress(), Sockets.reason(e), "Start rank " + right);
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
      obstacle =
          ring.mayMeetMlx()
              ? cannotReach(
                  address,
                  "it connected, but on a greeting: " + Sockets.reason(e),
                  "Check what listens there. If it is MLX, set nuvec.distributed.wire=mlx")
              : cannotReach(address, Sockets.reason(e), wayToReach());
    } catch (EOFException e) {
      probe.hungUp();
      obstacle =
          cannotReach(
              address,
              "the connection was accepted and then closed, as by a proxy with nothing behind it: "
                  + Sockets.reason(e),
              "Start rank "
                  + right
                  + (ring.mayMeetMlx()
                      ? ". If it is MLX behind a proxy, set nuvec.distributed.wire=mlx"
                      : ""));
    } catch (IOException e) {
      obstacle = cannotReach(address, Sockets.reason(e), wayToReach());
      // A name that stops resolving, or a lack of descriptors, says nothing about the neighbour.
      if (e instanceof ConnectException && ring.mayMeetMlx() && probe.refused()) {
        return new Mlx();
      }
    }
    return null;
  }

  /** A rank that is on no list was running a moment ago, and chose its address itself. */
  private String wayToReach() {
    return ring.mayMeetMlx()
        ? "Start rank " + right
        : "Open its port to this rank, or set nuvec.distributed.ring.advertise on rank %d to an address that reaches it"
            .formatted(right);
  }

  private WaitReason cannotReach(HostPort address, String why, String wayOut) {
    // Every forming builds this, and %d would have a new JVM load its locale data.
    String what = "rank %s could not reach rank %s at %s";
    return new WaitReason(what.formatted(ring.layout().rank(), right, address), why, wayOut);
  }

  sealed interface Outcome {}

  /** The neighbour runs this library. */
  record Answered(Connection connection) implements Outcome {}

  record Mlx() implements Outcome {}
}
