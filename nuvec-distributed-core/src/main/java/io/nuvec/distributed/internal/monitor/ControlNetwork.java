package io.nuvec.distributed.internal.monitor;

import io.nuvec.distributed.internal.net.Connection;
import io.nuvec.distributed.internal.net.SharedSelector;
import io.nuvec.distributed.internal.net.Sockets;
import io.nuvec.distributed.internal.util.Decoder;
import io.nuvec.distributed.internal.util.RunningClock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A node's control connections: it sends heartbeats on each, and says which have broken or fallen
 * silent. They may form any graph that connects all members. Only the node's thread uses it, unless
 * a method says otherwise.
 */
final class ControlNetwork {
  private static final long SLOWEST_BEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long FASTEST_BEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
  private static final int BEATS_PER_TIMEOUT = 4;
  private static final int MOST_MESSAGES_A_TURN = 256;
  private static final byte[] HEARTBEAT = new Notice.Heartbeat().encode();

  private final int size;
  private final long timeoutNanos;
  private final SharedSelector selector;
  private final List<PeerConnection> controls = new CopyOnWriteArrayList<>();
  private long beatNanos;
  private long lastBeat = System.nanoTime();
  private final RunningClock clock;

  /** On that clock. Whatever had arrived by then has been read. */
  private volatile long readUpTo;

  ControlNetwork(int size, Duration timeout) throws IOException {
    this.size = size;
    timeoutNanos = timeout.toNanos();
    beatNanos = beatFor(timeoutNanos);
    clock = new RunningClock(2 * beatNanos);
    selector = new SharedSelector();
  }

  /** Heartbeats suit the shortest timeout of any peer. */
  void add(Connection connection) {
    PeerConnection control = new PeerConnection(connection, clock.read());
    controls.add(control);
    beatNanos = Math.min(beatNanos, beatFor(connection.greeting().timeout().toNanos()));
    try {
      connection.channel().register(selector.get(), SelectionKey.OP_READ, control);
      control.flush();
    } catch (ClosedChannelException e) {
      throw new UncheckedIOException(e);
    }
  }

  long beatNanos() {
    return beatNanos;
  }

  /** A peer's silence starts up to two beats before its stop does. */
  long silenceLimitNanos() {
    return timeoutNanos + 2 * beatFor(timeoutNanos);
  }

  boolean hearsFrom(int peer) {
    long now = clock.read();
    return controls.stream()
        .noneMatch(control -> control.peer == peer && isOverdue(now - control.heard));
  }

  /** By member, for those that it has a connection to. Safe from any thread. */
  Map<Integer, Silence> silences() {
    long now = readUpTo;
    Map<Integer, Long> lastHeard = new HashMap<>();
    controls.forEach(control -> lastHeard.merge(control.peer, control.heard, Math::max));
    Map<Integer, Silence> silences = new HashMap<>();
    lastHeard.forEach(
        (peer, at) ->
            silences.put(
                peer, new Silence(Duration.ofNanos(Math.max(0, now - at)), isOverdue(now - at))));
    return silences;
  }

  boolean connectsTo(int peer) {
    return controls.stream().anyMatch(control -> control.peer == peer);
  }

  long nanosToNextBeat() {
    return lastBeat + beatNanos - System.nanoTime();
  }

  /** Sleeps until a message, {@link #wake} or the limit, and hands over what has arrived. */
  void poll(long limitNanos, Handler handler) {
    List<PeerConnection> ready = new ArrayList<>();
    long millis = Math.max(1, TimeUnit.NANOSECONDS.toMillis(limitNanos + 999_999));
    // If this process is stopped in its sleep, what arrives meanwhile may not be reported yet.
    long sleepEnds = clock.read() + TimeUnit.MILLISECONDS.toNanos(millis);
    try {
      selector.get().select(key -> ready.add((PeerConnection) key.attachment()), millis);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    for (PeerConnection control : ready) {
      try {
        control.flush();
        read(control, handler);
      } catch (IOException e) {
        if (controls.contains(control)) {
          // It stays open for the notice: the peer would take a bare end for this rank's death.
          control.broken = true;
          control.connection.channel().keyFor(selector.get()).cancel();
          handler.broke(control.peer, e);
        }
      }
    }
    readUpTo = Math.min(clock.read(), sleepEnds);
  }

  /** Sends heartbeats if it is time, and says whether it was. */
  boolean beat() {
    if (nanosToNextBeat() > 0) {
      return false;
    }
    lastBeat = System.nanoTime();
    sendOnEveryLine(HEARTBEAT);
    return true;
  }

  /** A peer that has been silent for longer than the timeout. */
  @Nullable Integer findSilent() {
    long now = clock.read();
    Integer silent = null;
    for (PeerConnection control : controls) {

      if (now - control.heard > silenceLimitNanos()) {
        silent = control.peer;
      }
    }
    return silent;
  }

  /** Sends once to each peer but {@code except}. */
  void spread(byte[] message, int except) {
    Set<Integer> told = new HashSet<>(Set.of(except));
    for (PeerConnection control : controls) {
      if (told.add(control.peer)) {
        control.send(message);
      }
    }
  }

  /**
   * Sends towards a member, by the peer that is nearest to it round the ring and is not the one
   * that the message came from. That finds the way in a ring, a star and a mesh.
   */
  void route(byte[] message, int member, int cameFrom) {
    controls.stream()
        .filter(control -> control.peer != cameFrom)
        .min(Comparator.comparingInt(control -> RankMap.distance(control.peer, member, size)))
        .ifPresent(control -> control.send(message));
  }

  void sendOnEveryLine(byte[] message) {
    controls.forEach(control -> control.send(message));
  }

  /** Closes the connections to a peer. */
  void disconnect(int peer) {
    for (PeerConnection control : List.copyOf(controls)) {
      if (control.peer == peer) {
        control.connection.close();
        controls.remove(control);
      }
    }
  }

  /** Lets the peers read all that was sent, and then the end. Closing could lose the last of it. */
  void endOutput() {
    controls.forEach(control -> Sockets.closeQuietly(control.connection.channel()::shutdownOutput));
  }

  boolean allHaveHungUp() {
    return controls.stream().allMatch(control -> control.broken);
  }

  /** Safe from any thread. */
  void wake() {
    selector.wake();
  }

  void close() {
    selector.close();
    controls.forEach(control -> control.connection.close());
  }

  private void read(PeerConnection control, Handler handler) throws IOException {
    for (int i = 0; i < MOST_MESSAGES_A_TURN && control.connection.channel().isOpen(); i++) {
      Decoder message = control.connection.poll();
      if (message == null) {
        return;
      }
      control.heard = clock.read();
      handler.received(control.peer, message);
    }
  }

  private boolean isOverdue(long silenceNanos) {
    return silenceNanos > 2 * beatFor(timeoutNanos);
  }

  private static long beatFor(long timeoutNanos) {
    return Math.max(
        FASTEST_BEAT_NANOS, Math.min(timeoutNanos / BEATS_PER_TIMEOUT, SLOWEST_BEAT_NANOS));
  }

  interface Handler {
    void received(int peer, Decoder message) throws ProtocolException;

    void broke(int peer, IOException cause);
  }

  private final class PeerConnection {
    final Connection connection;
    final int peer;
    volatile long heard;
    boolean broken;

    PeerConnection(Connection connection, long now) {
      heard = now;
      this.connection = connection;
      peer = connection.peer();
    }

    void send(byte[] message) {
      try {
        connection.send(message);
      } catch (IOException e) {
        // Reading finds the break too, and first finds the notice that may explain it.
      }
      flush();
    }

    /**
     * What the socket does not take now goes when it has room, and not only with the next
     * heartbeat.
     */
    void flush() {
      boolean done;
      try {
        done = connection.flush();
      } catch (IOException e) {
        done = true;
      }
      SelectionKey key = connection.channel().keyFor(selector.get());
      if (key != null && key.isValid()) {
        key.interestOps(SelectionKey.OP_READ | (done ? 0 : SelectionKey.OP_WRITE));
      }
    }
  }
}
