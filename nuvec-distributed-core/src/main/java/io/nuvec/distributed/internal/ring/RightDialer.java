package io.nuvec.distributed.internal.ring;

import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.control.Awaited;
import io.nuvec.distributed.internal.control.Connection;
import io.nuvec.distributed.internal.control.Deadline;
import io.nuvec.distributed.internal.control.Dialer;
import io.nuvec.distributed.internal.link.Sockets;
import io.nuvec.distributed.internal.link.TcpLink;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reaches the right neighbour, on a thread, and finds out whether it is ours or MLX.
 *
 * <p>It first makes the silent connections that MLX expects, and then dials once more with a
 * greeting. MLX has closed its listener by then. One of ours refuses a dial only between attempts,
 * and has then closed the silent connections too.
 */
final class RightDialer implements Closeable {
  /** Short, since a host that has just come back answers a new dial sooner than a repeated one. */
  private static final Duration CONNECT_LIMIT = Duration.ofSeconds(2);

  private static final long FIRST_RETRY_MILLIS = 5;
  private static final long SLOWEST_RETRY_MILLIS = 100;

  /** Time for the end of the silent connections to arrive, if the neighbour has just died. */
  private static final long SETTLE_MILLIS = 100;

  private final RingContext ring;

  /** Belongs to the dialling thread while there is one, and else to the forming thread. */
  private final List<TcpLink> silent = new ArrayList<>();

  /** Set when the neighbour's host may have vanished, which leaves connections looking open. */
  private boolean silentAreDoubtful;

  private volatile Awaited obstacle;

  // Guarded by this.
  private @Nullable Thread thread;
  private @Nullable Outcome outcome;
  private boolean closed;

  RightDialer(RingContext ring) {
    this.ring = ring;
    obstacle = ring.cannotReach(0, "no answer");
  }

  /** Starts dialling, again after each outcome that turns out not to last. */
  synchronized void start() {
    thread = new Thread(this::run, "nuvec-dial-" + ring.layout().rank());
    thread.setDaemon(true);
    thread.start();
  }

  /** The outcome, once. A failure that retrying cannot cure is thrown. */
  synchronized @Nullable Outcome poll() {
    Outcome ready = outcome;
    outcome = null;
    if (ready instanceof Fatal fatal) {
      throw fatal.cause();
    }
    return ready;
  }

  Awaited obstacle() {
    return obstacle;
  }

  /** Whether the silent connections are open, or were ended by an MLX rank that had sent data. */
  boolean silentConnectionsHold() {
    boolean open = true;
    boolean spoke = false;
    for (TcpLink link : silent) {
      open &= link.readAhead() == null;
      spoke |= link.hasUnread();
    }
    return silent.size() == ring.layout().width() && (open || spoke);
  }

  List<TcpLink> takeSilentConnections() {
    List<TcpLink> taken = List.copyOf(silent);
    silent.clear();
    return taken;
  }

  void dropSilentConnections() {
    takeSilentConnections().forEach(TcpLink::close);
    silentAreDoubtful = false;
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
    dropSilentConnections();
    if (outcome instanceof Ours ours) {
      ours.connection().close();
    }
  }

  private void run() {
    Outcome found = null;
    try {
      for (long pause = FIRST_RETRY_MILLIS;
          (found = attempt()) == null;
          pause = Math.min(2 * pause, SLOWEST_RETRY_MILLIS)) {
        Thread.sleep(pause);
      }
    } catch (InterruptedException e) {
      // Only closing interrupts, and nobody waits for an outcome then.
    } catch (RuntimeException e) {
      found = new Fatal(e);
    } finally {
      finish(found);
    }
  }

  private synchronized void finish(@Nullable Outcome found) {
    thread = null;
    outcome = found;
    if (closed) {
      close();
    }
    ring.waiting().wake();
  }

  private @Nullable Outcome attempt() throws InterruptedException {
    if (!ring.isSide() && !connectSilently()) {
      return null;
    }
    if (ring.settings().wire() == WireChoice.MLX) {
      return new Mlx();
    }
    for (int refusals = 1; ; refusals++) {
      try {
        Connection connection = greet();
        silentAreDoubtful = false;
        return new Ours(connection);
      } catch (SocketTimeoutException | NoRouteToHostException | ProtocolException e) {
        Awaited mute = ring.cannotReach(0, Sockets.reason(e));
        obstacle =
            new Awaited(
                mute.what(),
                "it connected, but on a greeting: " + mute.why(),
                "Check what listens there. If it is MLX, set nuvec.distributed.wire=mlx");
        silentAreDoubtful = true;
        return null;
      } catch (IOException e) {
        obstacle = ring.cannotReach(0, Sockets.reason(e));
        if (!isRefusal(e)) {
          return null;
        }
      }
      if (silentAreDoubtful) {
        dropSilentConnections();
        return null;
      }
      if (refusals == 1 && !ring.isSide()) {
        Thread.sleep(SETTLE_MILLIS);
      }
      if (!silentConnectionsHold()) {
        return null;
      } else if (refusals > 1) {
        return new Mlx();
      }
    }
  }

  /** A name that stops resolving, or a lack of descriptors, says nothing about the neighbour. */
  static boolean isRefusal(IOException e) {
    String reason = Sockets.reason(e);
    return e instanceof ConnectException
        || e instanceof EOFException
        || reason.startsWith("connection reset")
        || reason.startsWith("broken pipe");
  }

  private Connection greet() throws IOException {
    int right = ring.layout().right();
    Deadline deadline = Deadline.after(Dialer.HANDSHAKE_LIMIT);
    return Dialer.greet(ring.addressOf(right, 0), ring.self(), right, ring.join(), deadline);
  }

  /** MLX listens on one address at a time, so those already connected are kept while they last. */
  private boolean connectSilently() {
    if (silentConnectionsHold()) {
      return true;
    }
    if (silent.stream().anyMatch(link -> link.readAhead() != null)) {
      dropSilentConnections();
    }
    while (silent.size() < ring.layout().width()) {
      HostPort address = ring.addressOf(ring.layout().right(), silent.size());
      try {
        silent.add(
            TcpLink.bare(
                Dialer.connect(address, Deadline.after(CONNECT_LIMIT)),
                new byte[0],
                ring.settings().timeout()));
      } catch (IOException e) {
        obstacle = ring.cannotReach(silent.size(), Sockets.reason(e));
        return false;
      }
    }
    return true;
  }

  sealed interface Outcome {}

  record Ours(Connection connection) implements Outcome {}

  record Mlx() implements Outcome {}

  private record Fatal(RuntimeException cause) implements Outcome {}
}
